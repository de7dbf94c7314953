"""What every dialect needs and xDSL lacks."""

from xdsl import builder as _builder
from xdsl.ir import Operation as _Operation

# Each linalg op that xDSL builds puts a hook on `Operation`, and takes it off again. Two threads that do so at once
# spoil all later ops of the process. The hook itself is per thread, so it goes on once and stays.
_builder._override_operation_post_init()
_builder._override_operation_post_init = lambda: _Operation.__post_init__
