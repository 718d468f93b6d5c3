#include "report/levels/fit.h"

#include <math.h>
#include <string.h>

#include "report/stats/sweep.h"
#include "report/stats/thresholds.h"

enum { MAX_COLUMNS = 2 * STEPS_MAX_KINDS + 2 };
#define COLLINEAR 1e-9 /* a column that the earlier ones explain but for this share is dropped */

/* The steps that one row sums. */
typedef struct {
    const level_step *first, *last;
    bool follows; /* it begins at the reading where the row before ended */
} stride;

/* Columns: what each kind leaves behind, each kind's size, seconds, and last the growth. */
typedef struct {
    PL_LIST(stride) rows;
    size_t kinds, columns; /* columns does not count the growth */
    uint32_t idle;
    bool with_time;
    double theta;   /* the MA(1) strength: 0 for independent steps, 1 for independent readings */
    double *matrix; /* products of the columns, then swept */
    double pivots[MAX_COLUMNS]; /* 0 for a column that was dropped */
    size_t rank;
    double log_determinant;
} model;

/* Turns successive steps into rows with independent errors (the innovations algorithm). */
typedef struct {
    double innovation[MAX_COLUMNS], row[MAX_COLUMNS], variance;
} whitener;

#define AT(m, i, j) ((m)->matrix[(i) * ((m)->columns + 1) + (j)])

static void whiten(const model *m, size_t index, whitener *w)
{
    const stride *row = &m->rows.items[index];
    double gain = row->follows ? m->theta / w->variance : 0;
    w->variance = 1 + m->theta * (m->theta - gain);
    for (size_t i = 0; i <= m->columns; i++) /* denormal numbers are slow */
        w->innovation[i] = fabs(w->innovation[i]) < 1e-30 ? 0 : gain * w->innovation[i];
    for (const level_step *step = row->first; step <= row->last; step++) {
        w->innovation[step->kind] += !(m->with_time && step->kind == m->idle);
        w->innovation[m->kinds + step->loaded] += step->loaded != step->unloaded;
        w->innovation[m->kinds + step->unloaded] -= step->loaded != step->unloaded;
        w->innovation[m->columns - 1] += m->with_time ? step->seconds : 0;
        w->innovation[m->columns] += step->growth;
    }
    double scale = 1 / sqrt(w->variance);
    for (size_t i = 0; i <= m->columns; i++)
        w->row[i] = w->innovation[i] * scale;
}

static void add_products(model *m)
{
    size_t size = m->columns + 1;
    memset(m->matrix, 0, size * size * sizeof *m->matrix);
    m->log_determinant = 0;
    whitener w = { 0 };
    for (size_t index = 0; index < m->rows.count; index++) {
        whiten(m, index, &w);
        m->log_determinant += log(w.variance);
        for (size_t i = 0; i < size; i++)
            for (size_t j = 0; w.row[i] != 0 && j <= i; j++)
                AT(m, i, j) += w.row[i] * w.row[j];
    }
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < i; j++)
            AT(m, j, i) = AT(m, i, j);
}

/* Returns -2 log of the restricted likelihood, to a constant. */
static double solve(model *m, double theta)
{
    m->theta = theta;
    add_products(m);
    double squares[MAX_COLUMNS] = { 0 };
    for (size_t k = 0; k <= m->columns; k++)
        squares[k] = AT(m, k, k);
    m->rank = 0;
    for (size_t k = 0; k < m->columns; k++) {
        m->pivots[k] = AT(m, k, k) > COLLINEAR * squares[k] ? AT(m, k, k) : 0;
        if (m->pivots[k] == 0)
            continue;
        m->log_determinant += log(m->pivots[k]);
        m->rank++;
        sweep_column(m->matrix, m->columns + 1, k);
    }
    double residual = fmax(AT(m, m->columns, m->columns), 1e-12 * squares[m->columns]);
    return (double)(m->rows.count - m->rank) * log(residual + 1e-9) + m->log_determinant;
}

static void solve_with_best_theta(model *m)
{
    static const double thetas[] = { 0, 0.4, 0.7, 0.9, 0.97 };
    double best = 0, least = INFINITY;
    for (size_t i = 0; i < PL_COUNT(thetas); i++) {
        double deviance = solve(m, thetas[i]) + (i ? 2 : 0); /* the price of one more parameter */
        if (deviance < least) {
            least = deviance;
            best = thetas[i];
        }
    }
    solve(m, best);
}

static double dot(const model *m, const double *a, const double *b)
{
    double sum = 0;
    for (size_t i = 0; i < m->columns; i++)
        sum += a[i] * b[i];
    return sum;
}

/* A weighted sum of the coefficients. One level may be far noisier than the rest, and the errors
 * may remember more than the model does, so the error is the largest of the usual one, White's, and
 * White's over blocks of steps. */
static estimate combine(const model *m, const double *weights)
{
    double coefficients[MAX_COLUMNS] = { 0 }, influence[MAX_COLUMNS] = { 0 };
    for (size_t i = 0; i < m->columns; i++) {
        if (m->pivots[i] == 0 && weights[i] != 0)
            return (estimate){ NAN, NAN };
        if (m->pivots[i] == 0)
            continue;
        coefficients[i] = AT(m, i, m->columns);
        for (size_t j = 0; j < m->columns; j++)
            influence[i] += AT(m, i, j) * weights[j];
    }
    whitener w = { 0 };
    double squares = 0, singly = 0, by_block = 0, block = 0;
    size_t block_size = (size_t)sqrt((double)m->rows.count);
    for (size_t index = 0; index < m->rows.count; index++) {
        whiten(m, index, &w);
        double residual = w.row[m->columns] - dot(m, w.row, coefficients);
        double pull = residual * dot(m, w.row, influence);
        squares += residual * residual;
        singly += pull * pull;
        block += pull;
        if ((m->rows.count - 1 - index) % block_size == 0) {
            by_block += block * block;
            block = 0;
        }
    }
    double robust = fmax(singly, by_block * (1 + 1 / (double)block_size));
    double variance = fmax(squares * dot(m, weights, influence), robust * (double)m->rows.count);
    return (estimate){ dot(m, weights, coefficients),
                       sqrt(variance / (double)(m->rows.count - m->rank)) };
}

static estimate coefficient(const model *m, size_t column)
{
    double weights[MAX_COLUMNS] = { 0 };
    weights[column] = 1;
    return combine(m, weights);
}

/* Only differences of size show, so one of the sizes always drops out. */
static bool is_separable(const model *m)
{
    bool changes[STEPS_MAX_KINDS] = { 0 };
    PL_EACH (row, m->rows)
        if (row->last->loaded != row->first->unloaded)
            changes[row->last->loaded] = changes[row->first->unloaded] = true;
    size_t dropped = 0;
    for (size_t kind = 0; kind < m->kinds; kind++)
        dropped += changes[kind] && m->pivots[m->kinds + kind] == 0;
    return dropped <= 1;
}

static void add_rows(model *m, const level_steps *all, size_t first, uint32_t anchor)
{
    const level_step *end = all->steps.items + all->steps.count, *start = NULL;
    for (const level_step *step = all->steps.items + first; step < end; step++) {
        if (anchor == PL_NONE || !step->follows)
            start = anchor == PL_NONE ? step : NULL;
        if (anchor != PL_NONE && step->kind != anchor)
            continue;
        if (start) {
            bool follows = m->rows.count && start->follows && PL_LAST(m->rows).last + 1 == start;
            PL_PUSH(m->rows, (stride){ start, step, follows });
        }
        start = step + 1;
    }
}

/* Sizes cancel over whole rounds: from a level to the same one. */
static size_t start_of_whole_rounds(const level_steps *all, size_t first)
{
    for (size_t index = first; index < (first + all->steps.count) / 2; index++)
        if (all->steps.items[index].unloaded == PL_LAST(all->steps).loaded)
            return index;
    return first;
}

static void estimate_all(model *m, const level_steps *all, size_t first, steps_fit *fit)
{
    solve_with_best_theta(m);
    fit->dof = m->rows.count - m->rank;
    double shares[MAX_COLUMNS] = { 0 };
    for (size_t index = first; index < all->steps.count; index++)
        shares[all->steps.items[index].kind] += 1 / (double)(all->steps.count - first);
    fit->per_cycle = combine(m, shares);
    fit->per_second = coefficient(m, m->columns - 1);
    for (size_t kind = 0; kind < m->kinds && !m->with_time; kind++)
        fit->left_behind[kind] = coefficient(m, kind);
}

static steps_fit regress(const level_steps *all, size_t first, bool with_time, uint32_t anchor)
{
    steps_fit fit = { 0 };
    if (first >= all->steps.count)
        return fit;
    model m = { .kinds = all->levels.count,
                .columns = 2 * all->levels.count + 1,
                .idle = all->idle,
                .with_time = with_time };
    add_rows(&m, all, first, anchor);
    if (m.rows.count >= m.kinds + FEWEST_VISITS) {
        m.matrix = pl_alloc((m.columns + 1) * (m.columns + 1), sizeof *m.matrix);
        solve(&m, 0);
        fit.seconds_spread = sqrt(m.pivots[m.columns - 1] / (double)m.rows.count);
        fit.separable = is_separable(&m);
        fit.fitted = m.rows.count >= m.rank + FEWEST_VISITS;
    }
    if (fit.fitted)
        estimate_all(&m, all, fit.separable ? first : start_of_whole_rounds(all, first), &fit);
    free(m.matrix);
    PL_CLEAR(m.rows);
    return fit;
}

steps_fit steps_regress(const level_steps *all, size_t first, bool with_time)
{
    return regress(all, first, with_time, PL_NONE);
}

steps_fit steps_regress_between(const level_steps *all, size_t first, uint32_t anchor)
{
    return regress(all, first, false, anchor);
}
