// RUN: netwright-opt %s -p convert-nn-to-linalg,grow-in-place | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg,grow-in-place lower

!past = tensor<2x?x4xf32, #nn.sizes<P>>
!new = tensor<2x?x4xf32, #nn.sizes<S>>
!both = tensor<2x?x4xf32, #nn.sizes<P + S>>

// CHECK-LABEL: @cache(
// CHECK: %[[ROOM:.*]] = func.call @lengthen(%past,
// CHECK: %[[GROWN:.*]] = {{.*}}insert_slice{{.*}}%new{{.*}}%[[ROOM]]
// CHECK: %[[USED:.*]] = {{.*}}extract_slice{{.*}}%[[GROWN]]
// CHECK: linalg.generic {{.*}} ins(%[[USED]] :
// CHECK: func.return %[[GROWN]],
func.func @cache(%past: !past, %new: !new) -> (!both, !both) {
  %present = nn.concat %past, %new {axis = 1}
  %y = nn.exp %present
  return %present, %y : !both, !both
}

// CHECK-LABEL: @keeps_an_input_with_another_reader(
// CHECK-NOT: call @lengthen
func.func @keeps_an_input_with_another_reader(%past: !past, %new: !new) -> (!both, !past) {
  %present = nn.concat %past, %new {axis = 1}
  %y = nn.exp %past
  return %present, %y : !both, !past
}

// CHECK-LABEL: @keeps_an_input_at_the_end(
// CHECK-NOT: call @lengthen
func.func @keeps_an_input_at_the_end(%past: !past, %x: !new) -> !both {
  %new = nn.exp %x
  %present = nn.concat %new, %past {axis = 1}
  return %present : !both
}

// CHECK-LABEL: @keeps_what_is_no_output(
// CHECK-NOT: call @lengthen
func.func @keeps_what_is_no_output(%past: !past, %new: !new) -> !both {
  %present = nn.concat %past, %new {axis = 1}
  %y = nn.exp %present
  return %y : !both
}

// CHECK-LABEL: @keeps_what_is_two_outputs(
// CHECK-NOT: call @lengthen
func.func @keeps_what_is_two_outputs(%past: !past, %new: !new) -> (!both, !both) {
  %present = nn.concat %past, %new {axis = 1}
  return %present, %present : !both, !both
}
