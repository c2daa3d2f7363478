/* The handles, element types and lists that the rest of the API is written in. */
#ifndef FRIT_TYPES_H
#define FRIT_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FRIT_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define FRIT_BEGIN_DECLS extern "C" {
#define FRIT_END_DECLS }
#else
#define FRIT_BEGIN_DECLS
#define FRIT_END_DECLS
#endif

FRIT_BEGIN_DECLS

/* Records ops. Use a builder from one thread at a time. */
typedef struct frit_builder frit_builder;

/* A value recorded in a builder. It is valid until the builder is freed. */
typedef struct frit_value *frit_op;

/* A finished, immutable graph. Threads may share it. */
typedef struct frit_computation frit_computation;

/* A compiled computation. Threads may share it, and run it at the same time. */
typedef struct frit_executable frit_executable;

/* The most dimensions that an array may have. */
#define FRIT_MAX_RANK 64

/* In frit_reshape, the one extent that follows from the others. */
#define FRIT_INFER (-1)

/* Element types. A bool is one byte, 0 or 1. A complex number is its real, then imaginary part. */
typedef enum frit_type {
  FRIT_BOOL,
  FRIT_I8,
  FRIT_I16,
  FRIT_I32,
  FRIT_I64,
  FRIT_U8,
  FRIT_U16,
  FRIT_U32,
  FRIT_U64,
  FRIT_F16,
  FRIT_BF16,
  FRIT_F32,
  FRIT_F64,
  FRIT_C64,
  FRIT_C128
} frit_type;

/* What the axes of an image or a volume mean. A tag never changes how an array is stored. */
typedef enum frit_layout {
  FRIT_LAYOUT_NONE,
  FRIT_LAYOUT_NCHW,
  FRIT_LAYOUT_NHWC,
  FRIT_LAYOUT_NCDHW,
  FRIT_LAYOUT_NDHWC
} frit_layout;

/* A borrowed list of extents or axes. A negative extent is a handle from frit_dimension, or
 * from arithmetic such as frit_extent_add. */
typedef struct frit_dims {
  const int64_t *items;
  size_t count;
} frit_dims;

/* A borrowed list of values. */
typedef struct frit_ops {
  const frit_op *items;
  size_t count;
} frit_ops;

/* A borrowed list of computations. */
typedef struct frit_computations {
  const frit_computation *const *items;
  size_t count;
} frit_computations;

/* The type of a dense, row-major array. `dims` lives as long as whatever was asked for it. */
typedef struct frit_shape {
  frit_type type;
  frit_layout layout;
  frit_dims dims;
} frit_shape;

/* The name used in text ("f32"), or NULL if there is no such type. */
FRIT_API const char *frit_type_name(frit_type type);

/* Bytes per element, or 0 if there is no such type. */
FRIT_API size_t frit_type_size(frit_type type);

/* The name used in text ("NCHW", "none"), or NULL if there is no such layout. */
FRIT_API const char *frit_layout_name(frit_layout layout);

/* Frees text that the library returned as `char *`. NULL is allowed. */
FRIT_API void frit_text_free(char *text);

FRIT_END_DECLS

/* List literals: FRIT_DIMS(2, 3), FRIT_OPS(a, b), and FRIT_SCALAR for the empty dims. The items
 * live to the end of the enclosing block in C, and of the full expression in C++. */
#ifdef __cplusplus
extern "C++" {
template <class List, class Item, size_t count> struct frit_list_literal {
  Item items[count];
  operator List() const { return List{items, count}; }
};
template <class List, class Item, class... Given>
frit_list_literal<List, Item, sizeof...(Given)> frit_list_of(Given... given) {
  return {{static_cast<Item>(given)...}};
}
}
#define FRIT_LIST(List, Item, ...) static_cast<List>(frit_list_of<List, Item>(__VA_ARGS__))
#define FRIT_SCALAR (frit_dims{nullptr, 0})
#else
#define FRIT_LIST(List, Item, ...)                                                                 \
  ((List){(Item[]){__VA_ARGS__}, sizeof((Item[]){__VA_ARGS__}) / sizeof(Item)})
#define FRIT_SCALAR ((frit_dims){NULL, 0})
#endif
#define FRIT_DIMS(...) FRIT_LIST(frit_dims, int64_t, __VA_ARGS__)
#define FRIT_OPS(...) FRIT_LIST(frit_ops, frit_op, __VA_ARGS__)
#define FRIT_COMPUTATIONS(...) FRIT_LIST(frit_computations, const frit_computation *, __VA_ARGS__)

#endif
