/* The public ops that take extents, for callers that hold them as ir_extents. */
#ifndef FRIT_BUILDER_OPS_SHAPED_H
#define FRIT_BUILDER_OPS_SHAPED_H

#include "ir/extent.h"

#include <frit/array.h>

static inline frit_op compose_full(frit_builder *builder, frit_type type, ir_extents dims,
                                   double number) {
  return frit_full(builder, type, ir_extents_to_api(dims), number);
}

static inline frit_op compose_iota(frit_builder *builder, frit_type type, ir_extents dims,
                                   int64_t axis) {
  return frit_iota(builder, type, ir_extents_to_api(dims), axis);
}

static inline frit_op compose_eye(frit_builder *builder, frit_type type, ir_extents dims) {
  return frit_eye(builder, type, ir_extents_to_api(dims));
}

static inline frit_op compose_size(frit_builder *builder, ir_extents dims) {
  return frit_size(builder, ir_extents_to_api(dims));
}

static inline frit_op compose_reshape(frit_op x, ir_extents dims) {
  return frit_reshape(x, ir_extents_to_api(dims));
}

static inline frit_op compose_broadcast(frit_op x, ir_extents dims) {
  return frit_broadcast(x, ir_extents_to_api(dims));
}

static inline frit_op compose_broadcast_in_dim(frit_op x, ir_extents dims, frit_dims axes) {
  return frit_broadcast_in_dim(x, ir_extents_to_api(dims), axes);
}

static inline frit_op compose_slice(frit_op x, ir_extents starts, ir_extents limits,
                                    frit_dims strides) {
  return frit_slice(x, ir_extents_to_api(starts), ir_extents_to_api(limits), strides);
}

static inline frit_op compose_slice_axis(frit_op x, int64_t axis, ir_extent start,
                                         ir_extent limit) {
  return frit_slice_axis(x, axis, ir_extent_to_api(start), ir_extent_to_api(limit));
}

static inline frit_op compose_pad(frit_op x, frit_op fill, ir_extents low, ir_extents high,
                                  frit_dims interior) {
  return frit_pad(x, fill, ir_extents_to_api(low), ir_extents_to_api(high), interior);
}

static inline frit_op compose_dynamic_slice(frit_op x, frit_ops starts, ir_extents sizes) {
  return frit_dynamic_slice(x, starts, ir_extents_to_api(sizes));
}

#endif
