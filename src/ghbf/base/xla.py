"""Flags for XLA, the compiler behind JAX, that apply to every program in the process."""

import os

FLAGS = {
    "--xla_backend_extra_options": ",".join(
        [
            # Compile a loop over trials as one function. By default each operation is dispatched separately.
            "xla_cpu_small_while_loop_byte_threshold=100000000",
            # Keep the short loops over a batch as loops. Written out, they are slower to compile and to run.
            "xla_cpu_disable_loop_unrolling",
        ]
    ),
    # Use the widest SIMD registers that the processor has.
    "--xla_cpu_prefer_vector_width": "512",
    # Hand no operations to the YNNPACK library, which gives wrong numbers in JAX 0.10.2. `compiled` explains
    # the fault. The flag also protects code that other libraries and users' files compile for themselves.
    "--xla_cpu_experimental_ynn_fusion_type": "",
}


def set_flags() -> None:
    """Add our flags to the XLA_FLAGS environment variable, except for those that the user has set.

    XLA reads the variable once, when JAX first computes. If that happened before `ghbf` was imported, fits
    are slower. They are still right, because `ghbf.numerics.batches.compiled` turns YNNPACK off by itself.
    """
    users_flags = os.environ.get("XLA_FLAGS", "")
    our_flags = [f"{name}={value}" for name, value in FLAGS.items() if name not in users_flags]
    os.environ["XLA_FLAGS"] = " ".join([users_flags, *our_flags]).strip()
