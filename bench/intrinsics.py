"""The rows for single reducing intrinsics, transpose and matmul."""

from rows import MATRICES, VECTORS, Kernel, Row, rows

SUM = Kernel("sum(a)", "r = sum(a)", "r a(m)")
PRODUCT = Kernel("product(a)", "r = product(a)", "r a(m)", signs_only=True)
MAXVAL = Kernel("maxval(a)", "r = maxval(a)", "r a(m)")
MINVAL = Kernel("minval(a)", "r = minval(a)", "r a(m)")
DOT = Kernel("dot_product(a,b)", "r = dot_product(a, b)", "r a(m) b(m)")
TRANSPOSE = Kernel("transpose(a)", "r = transpose(a)", "r(n,m) a(m,n)")
MATMUL = Kernel("matmul(a,b)", "r = matmul(a, b)", "r(m,n) a(m,k) b(k,n)")
MATMUL_TN = Kernel("matmul(transpose(a),b)", "r = matmul(transpose(a), b)", "r(m,n) a(k,m) b(k,n)")
MATMUL_NT = Kernel("matmul(a,transpose(b))", "r = matmul(a, transpose(b))", "r(m,n) a(m,k) b(n,k)")
MATVEC = Kernel("matmul(a,x)", "r = matmul(a, x)", "r(m) a(m,n) x(n)")
VECMAT = Kernel("matmul(x,a)", "r = matmul(x, a)", "r(n) a(m,n) x(m)")
SUM_1 = Kernel("sum(a,1)", "r = sum(a, 1)", "r(n) a(m,n)")
SUM_2 = Kernel("sum(a,2)", "r = sum(a, 2)", "r(m) a(m,n)")
MAXVAL_2 = Kernel("maxval(a,2)", "r = maxval(a, 2)", "r(m) a(m,n)")
MASKED_SUM = Kernel("sum(a,mask)", "r = sum(a, mask)", "r a(m) mask(m)")
POSITIVE_SUM = Kernel("sum(a*b,a>0)", "r = sum(a * b, a > 0)", "r a(m) b(m)")
STRIDED_SUM = Kernel("sum(a(::3))", "r = sum(a(::3))", "r a(m)")
DISTANCE = Kernel("sum((a-b)**2)", "r = sum((a - b)**2)", "r a(m) b(m)", True)
MAX_ERROR = Kernel("maxval(abs(a-b))", "r = maxval(abs(a - b))", "r a(m) b(m)")

REDUCTIONS = [SUM, PRODUCT, MAXVAL, MINVAL, DOT]


def cubes(*extents: int) -> list[tuple[int, ...]]:
    return [(n, n, n) for n in extents]


SUITES: dict[str, list[Row]] = {
    "core": [
        *rows(REDUCTIONS, "i16 i32 f32", (262_144,)),
        *rows([TRANSPOSE], "i32", (64, 64), (128, 128), (256, 256), (512, 256)),
        *rows([MATMUL], "i16 i32 f32", (256, 256, 512)),
    ],
    "sizes": [
        *rows(REDUCTIONS, "i16 f32 f64", *VECTORS),
        *rows([TRANSPOSE], "i32 f64", *MATRICES),
        *rows([MATMUL], "i16 i32 f32 f64", *cubes(7, 19, 101), (333, 217, 401)),
    ],
    "forms": [
        *rows([MASKED_SUM, POSITIVE_SUM, STRIDED_SUM], "f32", *VECTORS),
        *rows([DISTANCE, MAX_ERROR], "f64", *VECTORS),
        *rows([SUM, DOT], "i8 i64 c64", *VECTORS[:2]),
        *rows([SUM_1, SUM_2, MAXVAL_2, MATVEC, VECMAT], "f64", *MATRICES),
        *rows([SUM_1, SUM_2], "f64", (3, 10_007)),
        *rows([SUM, MAXVAL, DOT], "f64", (3,), (20,), (100,)),
        *rows([MATMUL], "f64", *cubes(3, 4)),
        *rows([MATMUL], "i8 i64 c32 c64", (333, 217, 401)),
    ],
    "blas": [
        *rows(
            [MATMUL],
            "f32 f64",
            *cubes(64, 65, 97, 128, 200, 257, 383, 512, 701, 1024, 1499, 2000),
            (2000, 2000, 8),
            (2000, 2000, 64),
            (2000, 3, 2000),
            (2000, 17, 2000),
            (2000, 64, 2000),
            (5, 2000, 2000),
            (64, 2000, 2000),
            (64, 64, 2000),
            (2000, 64, 64),
            (1001, 77, 333),
        ),
        *rows([MATMUL_TN, MATMUL_NT], "f32 f64", *cubes(64, 301, 1200)),
    ],
}
