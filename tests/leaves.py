"""Fails if a leaf that a dispatch header lists is only an alias: leaves.py BUILDDIR CC...

A leaf is a struct of pointers to stages. Each table is read from its object's relocations.
"""

import re
import subprocess
import sys
from pathlib import Path

# A stage that is shorter than this can only set a few constants and jump to shared code.
MIN_STAGE_BYTES = 32


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def listed_leaves(surface, build, compiler):
    source = f"""
        #include "kernels/dispatch/{surface}_dispatch.h"
        #define NAME(...) leaf(__VA_ARGS__)
        FF_{surface.upper()}_LEAVES(NAME)
    """
    text = output_of(
        *compiler, "-E", "-Iinclude", "-Isrc", f"-I{build}/gen", "-xc", "-", input=source
    )
    return re.findall(r"\bleaf\((.*?)\)", text.strip().splitlines()[-1])


class Object:
    """An address is a section and an offset in it, or the name of an undefined symbol and 0."""

    def __init__(self, path):
        self.symbols, self.pointers = {}, {}
        row = r"^(\w+) .{7} (\S+)\t(\w+) +(?:\.hidden )?(\S+)$"
        for offset, section, size, name in re.findall(row, output_of("objdump", "-t", path), re.M):
            if section != "*UND*":
                self.symbols[name] = (section, int(offset, 16)), int(size, 16)
        self.sizes = {address: size for address, size in self.symbols.values() if size}
        for part in output_of("objdump", "-r", path).split("RELOCATION RECORDS FOR [")[1:]:
            row = r"^(\w+) R_\w+_(?:ABS)?64 +([^+\s]+)(?:\+(\w+))?$"
            for offset, name, addend in re.findall(row, part, re.M):
                section, start = self.symbols.get(name, [(name, 0)])[0]
                target = section, start + int(addend or "0", 16)
                self.pointers[part[: part.index("]")], int(offset, 16)] = target

    def stages(self, address, size):
        """The functions that these bytes point to, directly or through a struct."""
        section, start = address
        found = []
        for offset in range(start, start + size, 8):
            target = self.pointers.get((section, offset))
            is_struct = target and target[0].startswith(".data")
            found += self.stages(target, self.sizes[target]) if is_struct else [target]
        return tuple(found)

    def table(self, names):
        (symbol,) = (s for s in self.symbols if re.fullmatch(r"leaves|ff_\w+_leaves_\w+", s))
        (section, start), size = self.symbols[symbol]
        step = size // len(names)
        return {n: self.stages((section, start + i * step), step) for i, n in enumerate(names)}


def aliases(obj, leaves):
    first_with = {}
    for name, stages in leaves.items():
        sizes = [obj.sizes[stage] for stage in stages if stage in obj.sizes]
        if first_with.setdefault(stages, name) != name:
            yield f"({name}) has the same stages as ({first_with[stages]})"
        if not sizes:
            yield f"({name}) has no stage of its own variant"
        elif min(sizes) < MIN_STAGE_BYTES:
            yield f"({name}) has a stage that only jumps to another"


def tables(build, compiler):
    members = output_of("ar", "t", build / "lib/libfastfields.a").split()

    def objects(pattern):
        return [(m, Object(build / "obj" / m)) for m in members if re.fullmatch(pattern, m)]

    for surface in ("reg", "resize", "splinc"):
        names = listed_leaves(surface, build, compiler)
        templates = objects(rf"(cpu|cuda)_{surface}_\w+\.f\w+\.o")
        assert templates, f"{surface} has no templates"
        for member, obj in templates:
            yield member, obj, obj.table(names)

    # On CUDA, only the tuned variant has a resampling kernel (stage 0) for each static leaf.
    for member, obj in sorted(objects(r"cuda_resize_\w+\.f32_\w+\.o"), key=lambda o: o[0])[:1]:
        leaves = obj.table(listed_leaves("resize", build, compiler))
        yield member, obj, {n: s[:1] for n, s in leaves.items() if not re.search("^1|ANY", n)}

    # pushpull runs 1-D as a row of 2-D, and shares stages in the variants that few calls take.
    index = "i32" if any(re.match(r"cpu_.*_i32_", m) for m in members) else "i64"
    isas = "avx2|avx512" if any(m.endswith("_avx2.o") for m in members) else r"\w+"
    for member, obj in objects(rf"cpu_pushpull_simd\.f\d+_{index}_({isas})\.o"):
        names = [n for n in listed_leaves("pushpull", build, compiler) if not n.startswith("1")]
        symbols = {n: "stages_{}d_{}_{}".format(*n.split(", ")) for n in names}
        yield member, obj, {n: obj.stages(*obj.symbols[s]) for n, s in symbols.items()}


faults = [
    f"{member}: {fault}"
    for member, obj, leaves in tables(Path(sys.argv[1]), sys.argv[2:])
    for fault in aliases(obj, leaves)
]
sys.exit("\n".join(faults) or None)
