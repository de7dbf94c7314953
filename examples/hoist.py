from netwright.extend import either_order, nn, pattern, pattern_pass, private_producer, scalar


@pattern
def scale_leaves_relu(relu: nn.ReluOp):
    x, c = either_order(private_producer(relu.x, nn.MulOp))
    scalar(c)  # Declines unless c is one number. But is that enough?
    return nn.MulOp(nn.ReluOp(x), c)


pattern_pass("hoist", scale_leaves_relu)
