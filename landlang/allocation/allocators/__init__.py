"""The allocators, one in each module. `landlang.allocation.inputs` says what each must do."""
