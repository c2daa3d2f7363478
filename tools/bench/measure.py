"""Times one workload with frit and with each installed peer. Only right answers are timed."""

from __future__ import annotations

import ctypes
import json
import os
import platform
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jax
import numpy as np
from records import Row
from workloads import Array, Function, Workload, torch

HERE = Path(__file__).parent
LIMIT_RUNS = 3  # the best counts: a shared machine can run at half speed for seconds at a time


class Failure(Exception):
    pass


def output_of(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode:
        raise Failure(done.stderr.strip() or f"{command[0]} ended with status {done.returncode}")
    return done.stdout


def keep_freed_memory() -> None:
    """The frameworks allocate their results, and would otherwise pay page faults on each call."""
    trim_threshold, mmap_max, arena_max = -1, -4, -8
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(trim_threshold, 0x7FFFFFFF)
    mallopt(mmap_max, 0)
    mallopt(arena_max, 1)


def settle() -> None:
    """Gives the last contestant's threads time to stop spinning."""
    time.sleep(0.2)


def median_ms(call: Callable[[], object]) -> float:
    """Samples as `frit bench` does: at least five calls and a quarter of a second."""
    settle()
    call()
    stamps = [time.perf_counter()]
    while len(stamps) <= 5 or stamps[-1] - stamps[0] < 0.25:
        call()
        stamps.append(time.perf_counter())
    return 1000 * statistics.median(np.diff(stamps).tolist())


def verify(who: str, results: list[Array], expected: list[Array]) -> None:
    if [(x.dtype, x.shape) for x in results] != [(x.dtype, x.shape) for x in expected]:
        raise Failure(f"{who} gives other types or shapes than XLA")
    for index, (got, want) in enumerate(zip(results, expected, strict=True)):
        relative = {"float32": 1e-4, "float64": 1e-9}.get(want.dtype.name, 0)
        if not np.allclose(got, want, rtol=0, atol=relative * np.abs(want).max()):
            raise Failure(f"result {index} of {who} differs from XLA's")


def time_framework(framework: str, function: Function, args: list[Array]) -> float:
    if framework == "xla":
        compiled, on_device = jax.jit(function), jax.device_put(args)
        return median_ms(lambda: jax.block_until_ready(compiled(*on_device)))
    if framework == "torch":
        args = [torch.from_numpy(x) for x in args]
    return median_ms(lambda: function(*args))


class Bench:
    """The frit tool, and the native baselines, which are compiled into `folder` when first used."""

    def __init__(self, frit: Path, folder: Path) -> None:
        self.frit, self.folder = frit, folder

    def build(self, compiler: str, source: str, packages: list[str], *flags: str) -> Path:
        target = self.folder / Path(source).stem
        found = output_of("pkg-config", "--cflags", "--libs", *packages).split()
        tuning = ["-O3", "-march=native", "-fopenmp", "-DNDEBUG"]
        output_of(compiler, *tuning, HERE / source, "-o", target, *found, *flags)
        return target

    @cached_property
    def baselines(self) -> Path:
        contracts = ["-ffp-contract=fast", "--param=avoid-fma-max-bits=0"]  # or GCC may avoid FMA
        return self.build("cc", "baselines.c", ["lapacke", "openblas"], "-lm", *contracts)

    @cached_property
    def eigen(self) -> ctypes.CDLL | None:
        if not shutil.which("c++") or subprocess.call(["pkg-config", "--exists", "eigen3"]):
            return None
        library = self.build("c++", "eigen.cpp", ["eigen3"], "-std=c++17", "-shared", "-fPIC")
        return ctypes.CDLL(str(library))

    def baseline(self, *words: object) -> float:
        program = self.baselines
        settle()
        # One thread on each CPU, and none of OpenBLAS's own to compete with them.
        placement = ("OMP_PROC_BIND=true", "OPENBLAS_NUM_THREADS=1")
        return float(output_of("env", *placement, program, *words))

    @cached_property
    def peak_gflops(self) -> float:
        return max(self.baseline("gflops") for _ in range(LIMIT_RUNS))

    def move_ms(self, byte_count: int) -> float:
        return min(self.baseline("move", byte_count) for _ in range(LIMIT_RUNS))

    def limit(self, group: str, work: Workload, byte_count: int) -> tuple[float, str]:
        """The time that the bytes or the arithmetic alone would take; 0 if neither is the limit."""
        if group != "memory" and not work.flops:
            return 0, ""
        lanes = 4 / np.dtype(work.inputs[0].dtype).itemsize
        arithmetic = 1e-6 * work.flops / (self.peak_gflops * lanes)
        return max((self.move_ms(byte_count), "memory"), (arithmetic, "FMA"))

    def bench(self, *words: object) -> Any:
        settle()
        return json.loads(output_of(self.frit, "bench", "--json", *words))

    def bench_text(self, text: str, *words: str) -> Any:
        program = self.folder / "program.frit"
        program.write_text(text)
        return self.bench(program, "--fused-only", *words)

    def time_frit(self, work: Workload, args: list[Array], expected: list[Array]) -> Any:
        source = work.source or work.jax
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            if isinstance(source, str):
                files = [folder / "program.frit"]
                files[0].write_text(source)
            else:
                files = [folder / "program.mlir"]
                files[0].write_text(jax.jit(source).lower(*args).as_text())
            for index, arg in enumerate(args):
                files.append(folder / f"{index}.npy")
                np.save(files[-1], arg)
            output_of(self.frit, "run", *files, *work.flags, "--output", folder)
            verify("frit", [np.load(x) for x in sorted(folder.glob("result*.npy"))], expected)
            return self.bench(*files, *work.flags)

    def time_eigen(self, name: str, args: list[Array], expected: list[Array]) -> float | None:
        kernel = getattr(self.eigen, name, None)
        if not kernel:
            return None
        results = [np.zeros_like(x) for x in expected]
        arrays = args + results
        pointers = (ctypes.c_void_p * len(arrays))(*(x.ctypes.data for x in arrays))
        elapsed = median_ms(lambda: kernel(ctypes.c_int64(len(args[0])), pointers))
        verify("Eigen", results, expected)
        return elapsed

    def measure(self, group: str, work: Workload) -> Row:
        rng = np.random.default_rng(0)
        args = [x.make(rng) for x in work.inputs]
        lowered = jax.jit(work.jax).lower(*args)
        start = time.perf_counter()
        compiled = lowered.compile()
        xla_compile = 1000 * (time.perf_counter() - start)
        expected = [np.array(x) for x in jax.tree.leaves(compiled(*args))]

        # The limit is taken on both sides of frit's run, in case the machine's speed changes.
        byte_count = sum(x.nbytes for x in args + expected)
        limit = self.limit(group, work, byte_count)
        ours = self.time_frit(work, args, expected)
        limit = min(limit, self.limit(group, work, byte_count))

        frameworks = {}
        for peer, function in {"xla": work.jax, **work.peers}.items():
            framework = peer.split("/")[0]
            if framework == "xla" or find_spec(framework):
                frameworks[peer] = time_framework(framework, function, args)
        return Row(
            group,
            work.name,
            ours["fused_ms"],
            ours["unfused_ms"],
            ours["compile_ms"],
            xla_compile,
            frameworks,
            self.time_eigen(work.name, args, expected),
            *limit,
        )

    def sweep_point(self, op: str, element: str, order: int, batch: int) -> float:
        """The time of a threaded loop over LAPACKE, over frit's."""
        a = f"%a: {element}[{batch},{order},{order}]"
        text = {
            "slogdet": f"func f({a}) {{\n%s, %l = slogdet_lu %a\nreturn %s, %l\n}}",
            "solve": f"func f({a}, %b: {element}[{batch},{order}]) {{\n"
            "%x = solve %a, %b\nreturn %x\n}",
        }[op]
        return self.baseline(op, element, order, batch) / float(self.bench_text(text)["fused_ms"])

    def describe_machine(self) -> str:
        model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        bits = self.bench_text("func f(%x: f32[4]) {\n%y = add %x, %x\nreturn %y\n}")["vector_bits"]
        moved = 128 << 20
        bandwidth = 1e-6 * moved / self.move_ms(moved)
        peers = [
            f"{name} {import_module(name).__version__}"
            for name in ("jax", "numpy", "torch", "numba")
            if find_spec(name)
        ]
        if self.eigen:
            peers.append("Eigen " + output_of("pkg-config", "--modversion", "eigen3").strip())
        return (
            f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} CPUs, "
            f"{bits}-bit vectors. At the start, 128 MB moved at {bandwidth:.0f} GB/s, "
            f"and f32 FMA peaked at {self.peak_gflops:.0f} GFLOP/s. "
            f"Peers: {', '.join(peers)}."
        )
