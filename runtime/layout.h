/* Where the elements of one call's array lie in memory. */
#ifndef FRIT_RUNTIME_LAYOUT_H
#define FRIT_RUNTIME_LAYOUT_H

#include "runtime/signature.h"

/* Strides count bytes. Only the first `rank` entries are set. */
typedef struct rt_layout {
  char *data;
  int64_t size; /* of an element */
  int rank;
  int64_t extents[FRIT_MAX_RANK], strides[FRIT_MAX_RANK];
} rt_layout;

/* What an array's address and strides must be multiples of. */
static inline int64_t rt_alignment(frit_type type) {
  return (int64_t)frit_type_size(type) / (type == FRIT_C64 || type == FRIT_C128 ? 2 : 1);
}

/* As the code takes the array of `port` to be. */
void rt_port_layout(rt_layout *layout, const rt_signature *signature, const rt_port *port,
                    const int64_t *sizes, const void *data);

/* The bytes from the first element to the end of the last. It saturates at INT64_MAX. */
int64_t rt_span(const rt_layout *layout);

/* Whether each element of two arrays lies as far from its first as the other's does. */
bool rt_same_strides(const rt_layout *a, const rt_layout *b);

/* Whether each axis steps over the whole of those with smaller strides, so that no two elements
 * share a byte. */
bool rt_is_nested(const rt_layout *layout);

/* For arrays whose spans overlap. False if their elements are sure to be apart, as two fields of an
 * array of structs are, or two blocks side by side in a matrix. */
bool rt_may_share_bytes(const rt_layout *a, const rt_layout *b);

/* Between two arrays of one shape. It is fastest if `order` is the denser of them. */
void rt_copy_elements(const rt_layout *to, const rt_layout *from, const rt_layout *order);

#endif
