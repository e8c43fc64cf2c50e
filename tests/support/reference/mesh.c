#include "support/reference/mesh.h"

static double dot3(const double *a, const double *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

double winding_number(const double *q) {
    double sum = 0;
    for (int64_t f = 0; f < model.faces; f++) {
        double u[3][3] = {{0}};
        for (int k = 0; k < 3; k++) {
            for (int d = 0; d < (model.ndim == 3 ? 3 : 2); d++)
                u[k][d] = model.vertex[model.face[f][k]][d] - q[d];
            const double length = sqrt(dot3(u[k], u[k]));
            for (int d = 0; d < 3; d++) u[k][d] /= length;
        }
        const double *cross =
            LIST(u[0][1] * u[1][2] - u[0][2] * u[1][1], u[0][2] * u[1][0] - u[0][0] * u[1][2],
                 u[0][0] * u[1][1] - u[0][1] * u[1][0]);
        sum += model.ndim == 2 ? atan2(cross[2], dot3(u[0], u[1]))
                               : atan2(dot3(cross, u[2]),
                                       1 + dot3(u[0], u[1]) + dot3(u[1], u[2]) + dot3(u[2], u[0]));
    }
    return sum / (2 * M_PI);
}

void update_winding_numbers(sign_samples *p) {
    array_store(p->points);
    for (int i = 0; i < SIGN_SAMPLES; i++)
        p->winding[i] = fabs(winding_number(&p->points->value[i * model.ndim]));
}

sign_samples random_sign_samples(double radius) {
    release_arrays();
    sign_samples p = {random_array(SHAPE(SIGN_SAMPLES, model.ndim), 64, random_layout()), {0}};
    for (int i = 0; i < SIGN_SAMPLES; i++) {
        const int64_t *face = model.face[random_int(0, (int)model.faces - 1)];
        const double s = pow(random_real(0, 1), 4), t = (1 - s) * pow(random_real(0, 1), 4),
                     off = pow(10, random_real(-7, -1));
        for (int d = 0; d < model.ndim; d++) {
            double *x = &p.points->value[i * model.ndim + d];
            *x = i % 2 ? *x * radius
                       : *x * off + (1 - s - t) * model.vertex[face[0]][d] +
                             s * model.vertex[face[1]][d] + t * model.vertex[face[2]][d];
        }
    }
    update_winding_numbers(&p);
    return p;
}

void expect_signs(const sign_samples *p, const char *what) {
    const array *distance = query_mesh(p->points, true).array[DISTANCE];
    for (int i = 0; i < SIGN_SAMPLES; i++)
        EXPECT(distance->value[i] == 0 || fabs(p->winding[i] - 0.5) < 1e-7 ||
                   (distance->value[i] < 0) == (p->winding[i] > 0.5),
               "%s in %d-D: point %d is at %g, with a winding number of %.9g", what, model.ndim, i,
               distance->value[i], p->winding[i]);
}

void expect_signed_distance(const double *q, double distance) {
    release_arrays();
    const subject s = query_mesh(array_of(SHAPE(model.ndim), 64, q), true);
    EXPECT(fabs(s.array[DISTANCE]->value[0] - distance) < 1e-12, "(%g, %g) is at %g, not %g", q[0],
           q[1], s.array[DISTANCE]->value[0], distance);
}
