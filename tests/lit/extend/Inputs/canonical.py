"""A plain xDSL dialect with a canonicalization pattern and a folder."""

from xdsl.interfaces import HasCanonicalizationPatternsInterface, HasFolderInterface
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def, traits_def
from xdsl.pattern_rewriter import RewritePattern
from xdsl.traits import Pure

from netwright.extend import pattern_pass


class DropIdentity(RewritePattern):
    def match_and_rewrite(self, op, rewriter):
        if isinstance(op, IdentityOp):
            rewriter.replace(op, [], [op.x])


@irdl_op_definition
class IdentityOp(IRDLOperation, HasCanonicalizationPatternsInterface):
    name = "k.id"
    x = operand_def()
    y = result_def()
    traits = traits_def(Pure())

    @classmethod
    def get_canonicalization_patterns(cls):
        return (DropIdentity(),)


@irdl_op_definition
class FlipOp(IRDLOperation, HasFolderInterface):
    name = "k.flip"
    x = operand_def()
    y = result_def()
    traits = traits_def(Pure())

    def fold(self):
        return self.x.owner.operands if isinstance(self.x.owner, FlipOp) else None


K = Dialect("k", [IdentityOp, FlipOp])
pattern_pass("drop-identities", DropIdentity())
