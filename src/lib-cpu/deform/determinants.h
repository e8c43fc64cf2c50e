/* The Jacobian determinant and its backward pass. A ring buffer holds three planes of a tile, with
 * a halo of the voxels that its differences take, so that every voxel has the same stencil. */
#ifndef FF_CPU_DEFORM_DETERMINANTS_H
#define FF_CPU_DEFORM_DETERMINANTS_H

#include "kernels/deform/differences.h"
#include "planes.h"

/* Where the voxels of a plane are in a buffer with a halo. */
typedef struct {
    const ff_deform_job *job;
    const ff_deform_tile *tile;
    int pitch, first, end; /* first and end leave the halo's rows out */
    ff_plane factor[2];    /* ff_padded_factor along axes 1 and 2 */
} ff_padding;

/* Slot (1 + i) % 3 has plane i of the tile, in channels[slot * the field's channels] on. */
typedef struct {
    const ff_operand *field;
    ff_plane *channels;
    int64_t next; /* the planes before this have been loaded, or skipped */
} ff_ring;

static void ff_pad_tile(ff_padding *p, const ff_deform_job *job, const ff_deform_tile *tile) {
    const int halo = job->ndim > 1, rows = (int)tile->size[1] + 2 * halo;
    const int pitch = (int)tile->size[2] + 2;
    p->job = job, p->tile = tile, p->pitch = pitch;
    p->first = halo * pitch + 1, p->end = (rows - halo) * pitch - 1;
    ff_real *across = p->factor[0].at, *along = p->factor[1].at;
    for (int i = 0; i < pitch; i += FF_LANES) ff_store(along + i, ff_splat(0.5F));
    for (int i = 0; i < pitch; i = i == 1 ? (int)ff_max(pitch - 2, 2) : i + 1)
        along[i] = ff_padded_factor(&job->axis[2], (ff_index)(tile->at[2] + i - 1));
    for (int r = 0; r < rows; r++) {
        const ff_real factor = ff_padded_factor(&job->axis[1], (ff_index)(tile->at[1] + r - halo));
        for (int i = 0; i < pitch; i += FF_LANES)
            ff_store(across + r * pitch + i, ff_splat(factor));
        if (r > 0) memcpy(along + r * pitch, along, pitch * sizeof *along);
    }
    ff_store(across + rows * pitch, ff_splat(0));
    ff_store(along + rows * pitch, ff_splat(0));
}

/* The voxel at place i of the tile along an axis, for i from -1 to the tile's size. */
FF_INLINE int64_t ff_padded_index(const ff_padding *p, int d, int64_t i) {
    const int64_t inside = ff_min(ff_max(i, 0), p->tile->size[d] - 1), at = p->tile->at[d] + inside;
    return i == inside ? at : at + ff_neighbour_step(&p->job->axis[d], (ff_index)at, i > 0);
}

FF_INLINE ff_plane *ff_ring_plane(const ff_ring *ring, int64_t i) {
    return ring->channels + (i + 1) % 3 * ring->field->channels;
}

static void ff_load_padded(const ff_padding *p, const ff_ring *ring, int64_t i) {
    const ff_deform_tile *tile = p->tile;
    const int64_t plane = ff_padded_index(p, 0, i), length = tile->size[2];
    const int64_t halo = p->job->ndim > 1, step = ring->field->stride[2];
    const int64_t before = (ff_padded_index(p, 2, -1) - tile->at[2]) * step,
                  after = (ff_padded_index(p, 2, length) - tile->at[2]) * step;
    ff_real *row = (ff_real *)ff_ring_plane(ring, i) + 1;
    for (int64_t r = -halo; r < tile->size[1] + halo; r++, row += p->pitch) {
        const ff_run run = ff_tile_row(ring->field, tile, plane, ff_padded_index(p, 1, r));
        ff_load_run(&run, (ff_planar){row, FF_PLANE_PITCH});
        for (int64_t c = 0; c < run.channels; c++) {
            row[c * FF_PLANE_PITCH - 1] = run.first[c * run.channel_stride + before];
            row[c * FF_PLANE_PITCH + length] = run.first[c * run.channel_stride + after];
        }
    }
    for (int64_t c = 0; c < ring->field->channels; c++)
        ff_store(row - 1 + c * FF_PLANE_PITCH, ff_splat(0));
}

/* Makes the ring hold plane i of the tile, and in 3-D the planes beside it. */
FF_INLINE void ff_advance_ring(const ff_padding *p, ff_ring *ring, int64_t i) {
    const int halo = p->job->ndim == 3;
    for (ring->next = ff_max(ring->next, i - halo); ring->next <= i + halo; ring->next++)
        ff_load_padded(p, ring, ring->next);
}

/* The stencil of plane i, without its centre or its factors within the plane. */
FF_INLINE ff_stencil ff_ring_stencil(int ndim, const ff_padding *p, const ff_ring *u, int64_t i) {
    const ff_plane *own = ff_ring_plane(u, i);
    ff_stencil s = {.step = {{(ff_index)(ff_ring_plane(u, i - 1) - own) * FF_PLANE_PITCH,
                              (ff_index)(ff_ring_plane(u, i + 1) - own) * FF_PLANE_PITCH},
                             {-p->pitch, p->pitch},
                             {-1, 1}}};
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++) s.of[c] = (const ff_real *)(own + p->job->axis[c].component);
    s.factor[0] = ff_splat(ff_padded_factor(&p->job->axis[0], (ff_index)(p->tile->at[0] + i)));
    return s;
}

FF_INLINE void ff_move_stencil(ff_stencil *s, const ff_padding *p, int centre) {
    s->centre = centre;
    s->factor[1] = ff_load(p->factor[0].at + centre);
    s->factor[2] = ff_load(p->factor[1].at + centre);
}

/* The determinants of plane i. Row r of them starts at r * p->pitch in `out`. */
FF_INLINE void ff_find_determinants(int ndim, const ff_padding *p, ff_ring *u, int64_t i,
                                    ff_plane *out) {
    ff_advance_ring(p, u, i);
    ff_stencil s = ff_ring_stencil(ndim, p, u, i);
    ff_vec *to = out->vec;
    for (int j = p->first, end = p->end; j < end; j += FF_LANES) {
        ff_move_stencil(&s, p, j);
        *to++ = ff_stencil_determinant(ndim, &s);
    }
}

FF_INLINE bool ff_has_nonzero(ff_vec x) {
    return ff_bits(x != 0) != 0;
}

/* Whether d_out is 0 in all that the ring holds for plane i. */
FF_INLINE bool ff_ring_is_zero(int ndim, const ff_padding *p, const ff_ring *d_out, int64_t i) {
    ff_mask bits = {0};
    const int count = p->end + p->first;
    for (int64_t plane = i - (ndim == 3); plane <= i + (ndim == 3); plane++)
        for (int v = 0; v * FF_LANES < count; v++)
            bits |= (ff_mask)ff_ring_plane(d_out, plane)->vec[v];
    return !ff_has_nonzero((ff_vec)bits);
}

/* d_u in plane i, by channel, and with rows as in ff_find_determinants. A penalty on folds gives a
 * d_out that is nearly all 0, so u is read only where it is not. */
FF_INLINE void ff_find_d_u(int ndim, const ff_padding *p, ff_ring *u, ff_ring *d_out, int64_t i,
                           ff_plane *d_u) {
    const ff_deform_job *job = p->job;
    ff_advance_ring(p, d_out, i);
    if (ff_ring_is_zero(ndim, p, d_out, i)) {
        for (int c = 0; c < ndim; c++) memset(&d_u[c], 0, (size_t)p->end * sizeof(ff_real));
        return;
    }
    ff_advance_ring(p, u, i);
    ff_stencil s = ff_ring_stencil(ndim, p, u, i);
    const ff_real *g = ff_ring_plane(d_out, i)->at, *beside[2];
    ff_real factor[2];
    for (int side = 0; side < 2; side++) {
        beside[side] = ff_ring_plane(d_out, i + 2 * side - 1)->at;
        factor[side] =
            ff_padded_factor(&job->axis[0], (ff_index)(p->tile->at[0] + i + 2 * side - 1));
    }
    ff_vec *to[3];
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++) to[c] = d_u[job->axis[c].component].vec;
    for (int j = p->first, end = p->end, v = 0; j < end; j += FF_LANES, v++) {
        ff_vec weight[3][2], sum[3] = {{0}, {0}, {0}};
        ff_mask bits = {0};
        FF_UNROLL
        for (int d = 3 - ndim; d < 3; d++) {
            FF_UNROLL
            for (int side = 0; side < 2; side++) {
                const ff_index at = j + s.step[d][side];
                weight[d][side] = d == 0 ? factor[side] * ff_load(beside[side] + j)
                                         : ff_load(p->factor[d - 1].at + at) * ff_load(g + at);
                bits |= (ff_mask)weight[d][side];
            }
        }
        if (ff_has_nonzero((ff_vec)bits)) {
            ff_move_stencil(&s, p, j);
            ff_stencil_backward(ndim, &s, weight, sum);
        }
        FF_UNROLL
        for (int c = 3 - ndim; c < 3; c++) to[c][v] = sum[c];
    }
}

#endif
