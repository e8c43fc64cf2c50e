/* Regularisers: the energy of a segment of a ring. */
#ifndef FF_CUDA_REG_RING_ENERGY_H
#define FF_CUDA_REG_RING_ENERGY_H

#include "energy_sum.h"
#include "ring_patches.h"

/* The cross terms go to channel 0. */
FF_DEVICE void ff_segment_add_cross_density(const ff_ring *r, ff_segment_place place,
                                            ff_real *density) {
    const ff_patch own = ff_place_patch(r, place);
    ff_patch u[3] = {own, own, own};
    FF_UNROLL
    for (int d = 0; d < 3; d++)
        if (ff_reg_has_axis(r->spec.ndim, d)) u[d].centre += r->job->axis[d].component;
    FF_UNROLL
    for (int j = 0; j < FF_RING_OUTPUTS; j++) {
        density[j] += 0.5F * r->args->terms[0].cross * ff_reg_cross_density(r->spec.ndim, u, u);
        FF_UNROLL
        for (int d = 0; d < 3; d++) u[d].centre += FF_RING_PITCH;
    }
}

FF_DEVICE void ff_segment_add_energy(const ff_segment *s, const ff_ring *r, ff_segment_place place,
                                     ff_energy_sum *energy) {
    ff_real weight[FF_RING_OUTPUTS], density[FF_RING_OUTPUTS];
    FF_UNROLL
    for (int j = 0; j < FF_RING_OUTPUTS; j++) weight[j] = 1;
    if (r->job->weight.data) ff_segment_load(s, r, &r->job->weight, s->channel, weight);
    const ff_reg_ghosts ghosts = {{{0}}};
    FF_UNROLL
    for (int j = 0; j < FF_RING_OUTPUTS; j++) {
        ff_window window;
        const ff_patch u = ff_window_load(&window, r, place, j * FF_RING_PITCH);
        density[j] =
            ff_reg_channel_density(r->spec.ndim, r->spec.radius, &s->terms, &u, &u, 1, &ghosts);
    }
    if (ff_ring_has_cross(r) && s->channel == 0) ff_segment_add_cross_density(r, place, density);
    FF_UNROLL
    for (int j = 0; j < FF_RING_OUTPUTS; j++)
        ff_energy_add(energy, j < s->count ? weight[j] * density[j] : 0);
}

#endif
