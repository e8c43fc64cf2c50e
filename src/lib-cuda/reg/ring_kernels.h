/* Regularisers: the ring kernels, for products and energies, in 2-D and 3-D. */
#ifndef FF_CUDA_REG_RING_KERNELS_H
#define FF_CUDA_REG_RING_KERNELS_H

#include "ring_energy.h"
#include "ring_loader.h"
#include "ring_product.h"

/* Slower warps may still be reading all the slots but the one that is filled, so a layer needs only
 * one barrier. */
FF_DEVICE void ff_ring_sweep(const ff_ring *r, ff_index begin, ff_index end,
                             ff_energy_sum *energy) {
    const int halo = ff_ring_halo_layers(r);
    const ff_reg_job *job = r->job;
    const bool has_weights = r->spec.operation == FF_RING_WEIGHTED;
    ff_loader loader = {0}, weight_loader = {0};
    ff_loader_open(&loader, r, &job->x, begin);
    ff_loader_fetch(&loader, r, &job->x, begin - halo);
    if (has_weights) {
        ff_loader_open(&weight_loader, r, &job->weight, begin);
        ff_loader_fetch(&weight_loader, r, &job->weight, begin - halo);
    }
    ff_segment segment = ff_segment_open(r);
    const ff_cross_axes cross = ff_cross_axes_of(&segment, r);
    ff_segment_inputs inputs = {{{0}}, {0}};
    ff_slots slots;
    ff_slots_open(&slots, r);
    ff_index to_loader = (int)threadIdx.x - ff_segment_offset(r);
    FF_HIDE_INDEX(to_loader);
    FF_NO_UNROLL
    for (ff_index layer = begin - 2 * halo; layer < end; layer++) {
        if (!ff_loader_is_idle()) {
            ff_real *to = slots.place[ff_last_slot(r->spec)] + to_loader;
            const ff_index next = layer + halo + 1;
            ff_loader_step(&loader, r, &job->x, ff_reg_has_signs(r->spec.bound), to, next,
                           end + halo);
            if (has_weights)
                ff_loader_step(&weight_loader, r, &job->weight, false, to + ff_ring_size(r), next,
                               end + halo);
        }
        ff_segment_move(&segment, r, layer);
        const bool computes = layer >= begin && segment.count > 0;
        if (computes && ff_ring_has_system(r)) ff_segment_fetch(&segment, r, &inputs);
        __syncthreads();
        const ff_segment_place place = ff_slots_place(&slots, r);
        if (computes && r->spec.operation == FF_RING_ENERGY)
            ff_segment_add_energy(&segment, r, place, energy);
        if (computes && r->spec.operation != FF_RING_ENERGY)
            ff_segment_multiply(&segment, r, place, &cross, &inputs);
        ff_slots_rotate(&slots, r);
    }
    __syncthreads();
}

FF_DEVICE void ff_ring_tiles(ff_ring_spec spec, const ff_reg_args *args) {
    const ff_ring_plan *plan = &args->plan.ring;
    for (int64_t item = blockIdx.y; item < args->plan.job.items; item += gridDim.y) {
        ff_energy_sum energy = {0};
        for (int64_t tile = blockIdx.x; tile < plan->total; tile += gridDim.x) {
            ff_unsigned number = (ff_unsigned)tile;
            ff_ring r = {spec, args, &args->plan.job, plan->group, (ff_index)item, 0, 0, 0};
            r.first_channel = ff_take_digit(&number, plan->groups) * plan->group;
            r.first_column = ff_take_digit(&number, plan->tiles[2]) * FF_RING_COLUMNS;
            if (spec.ndim == 3) r.first_row = ff_take_digit(&number, plan->tiles[1]) * FF_RING_ROWS;
            const ff_index begin = (ff_index)number * plan->depth;
            ff_ring_sweep(&r, begin, (ff_index)ff_min(begin + plan->depth, plan->layers), &energy);
            if (spec.operation == FF_RING_ENERGY) ff_energy_end_tile(&energy);
        }
        if (spec.operation == FF_RING_ENERGY) ff_energy_store(&energy, args, item);
    }
}

#endif
