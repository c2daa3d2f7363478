/* tanh, erf and erfc: functions that level off on both sides. */
#include "lower/emit/math/functions.h"

#include <math.h>

/* An f32 function on [0, limit] as 16 quintics, which AVX-512 looks up in registers. The pieces are
 * the quarters of the four binades that 1 + density * x spans. */
enum { PIECE_TERMS = 6 };
typedef struct pieces {
  double density, limit;
  bool adds_x; /* the first piece leaves out a term x, which keeps its slope from rounding */
  double rows[F_TABLE_SIZE][1 + PIECE_TERMS]; /* a centre, then the terms in x - centre */
} pieces;

static const pieces tanh_pieces = {
    1.625,
    9.125,
    false,
    {{0.0, 0.0, 1.0, 8.99265e-07, -0.3333849, 0.0008827, 0.12827052},
     {0.23179488, 0.22773084, 0.9481387, -0.21591945, -0.2669027, 0.1322058, 0.083257414},
     {0.38574362, 0.36768505, 0.8648077, -0.3179758, -0.17136669, 0.16842759, 0.01599411},
     {0.5363077, 0.49018794, 0.7597158, -0.37240285, -0.07069893, 0.1584275, -0.03633246},
     {0.76851285, 0.64606386, 0.58260155, -0.3763981, 0.04896132, 0.0938701, -0.062988326},
     {1.0810257, 0.79357916, 0.37023205, -0.29381317, 0.109764524, 0.011470147, -0.037596446},
     {1.3813334, 0.8812495, 0.22339936, -0.19687305, 0.09902267, -0.021292176, -0.008940099},
     {1.6942564, 0.9346872, 0.12635984, -0.11810772, 0.06827545, -0.024347827, 0.0027527309},
     {2.1522052, 0.9733424, 0.052604478, -0.05119994, 0.03230613, -0.014452681, 0.0043336498},
     {2.7729232, 0.9922231, 0.015493395, -0.015370828, 0.010086359, -0.00495577, 0.0018637656},
     {3.379282, 0.9976809, 0.0046328143, -0.0046213362, 0.0030671868, -0.0015445593, 0.0005990239},
     {4.011487, 0.9993445, 0.0013105253, -0.0013094341, 0.00087133993, -0.0004423439, 0.0001807983},
     {4.926359, 0.9998948, 0.00021043148, -0.00020976827, 0.00013962775, -7.515826e-05,
      3.0378988e-05},
     {6.136205, 0.99999064, 1.8716051e-05, -1.8664583e-05, 1.2472807e-05, -6.6835764e-06,
      2.578388e-06},
     {7.3817434, 0.9999992, 1.5503471e-06, -1.5475971e-06, 1.0296401e-06, -5.5010355e-07,
      2.2225069e-07},
     {8.584625, 0.99999994, 1.4740762e-07, -2.7487798e-07, -2.1695277e-08, 3.0785316e-07,
      3.5903588e-07}}};

static const pieces erf_pieces = {
    3.78125,
    3.9375,
    true,
    {{0.0, 0.0, 0.12837917, 1.974003e-07, -0.37613752, 0.00024020282, 0.11099855},
     {0.098644614, 0.11094854, 1.1174524, -0.110230535, -0.36509153, 0.05468634, 0.010799303},
     {0.16625898, 0.18588883, 1.0976156, -0.18248859, -0.34564483, 0.08963548, 0.097959615},
     {0.23180167, 0.25695002, 1.0693492, -0.24787733, -0.31811574, 0.11979299, 0.0680836},
     {0.33062258, 0.35990855, 1.011537, -0.33443663, -0.26344013, 0.1547489, 0.054584865},
     {0.46060604, 0.48520866, 0.9126748, -0.42038292, -0.17514859, 0.18011177, 0.020957874},
     {0.5967604, 0.6013008, 0.7903015, -0.47162017, -0.07578757, 0.17953116, -0.022692576},
     {0.7253774, 0.6950323, 0.6667167, -0.4836207, 0.011614588, 0.15675218, -0.046003956},
     {0.924562, 0.8089666, 0.47996956, -0.44376087, 0.11352878, 0.095327914, -0.06881493},
     {1.1903471, 0.9077033, 0.27358472, -0.32566348, 0.16723743, 0.009491963, -0.054321527},
     {1.4534876, 0.9601733, 0.13644359, -0.19832167, 0.1466874, -0.03999989, -0.020452995},
     {1.7227988, 0.98516595, 0.058003385, -0.09992955, 0.09544319, -0.048652858, 0.004583658},
     {2.1118236, 0.99717873, 0.013049188, -0.027554827, 0.034463342, -0.02733702, 0.01230491},
     {2.643394, 0.99981475, 0.0010418886, -0.0027494414, 0.0045032036, -0.00524864, 0.0040532076},
     {3.1793718, 0.9999931, 4.5995537e-05, -0.00014536614, 0.00029195743, -0.00045499761,
      0.00049280794},
     {3.6912546, 0.9999998, 1.3662666e-06, -4.9824093e-06, 1.1791008e-05, -2.2901731e-05,
      3.0038533e-05}}};

static bool has_pieces(const emitter *e, val x) {
  return e->isa == LOWER_AVX512 && x.type == FRIT_F32;
}

/* One column of each lane's row. */
static val look_up(emitter *e, const pieces *function, int column, val index) {
  enum { INDEX_OF_ONE = 12 }; /* bits 21 to 24 of 1.0f */
  double table[F_TABLE_SIZE];
  for (int i = 0; i < F_TABLE_SIZE; i++)
    table[(i + INDEX_OF_ONE) % F_TABLE_SIZE] = function->rows[i][column];
  return f_lookup(e, FRIT_F32, table, index);
}

static val piecewise(emitter *e, val x, const pieces *function) {
  val size = f_at_most(e, v_abs(e, x), f_number(e, x, function->limit));
  val position = v_fma(e, size, f_number(e, x, function->density), f_number(e, x, 1));
  val index = v_shr(e, v_bitcast(e, position, FRIT_U32), v_int(e, FRIT_U32, 21));
  val centre = look_up(e, function, 0, index), offset = v_sub(e, size, centre);
  val base = look_up(e, function, 1, index), sum = look_up(e, function, PIECE_TERMS, index);
  if (function->adds_x) base = v_select(e, v_eq(e, centre, f_number(e, x, 0)), size, base);
  for (int column = PIECE_TERMS - 1; column > 1; column--)
    sum = v_fma(e, sum, offset, look_up(e, function, column, index));
  return v_copysign(e, v_fma(e, sum, offset, base), x);
}

/* t / (t + 2) with t = expm1(2 |x|). One Newton step on the quotient also undoes the rounding of t
 * + 2. */
val inline_tanh(emitter *e, val x) {
  if (has_pieces(e, x)) return piecewise(e, x, &tanh_pieces);
  val size = f_at_most(e, v_abs(e, x), f_number(e, x, 20));
  val t = inline_bounded_expm1(e, v_add(e, size, size));
  val inverse = f_rough_reciprocal(e, v_add(e, t, f_number(e, x, 2)));
  val quotient = v_mul(e, t, inverse), opposite = v_neg(e, quotient);
  val residual = v_fma(e, opposite, t, v_fma(e, opposite, f_number(e, x, 2), t));
  val result = v_fma(e, residual, inverse, quotient);
  if (e->isa == LOWER_SSE2) /* without FMA, the residual of a large t is too rough */
    result = v_select(e, v_gt(e, t, f_number(e, x, 4)),
                      v_sub(e, f_number(e, x, 1), v_add(e, inverse, inverse)), result);
  return v_copysign(e, result, x);
}

/* erf(x) / x - 1 in powers of x^2, for |x| <= 1. */
static const f_series erf_near = {
    {0.12837917, -0.3761263, 0.11283619, -0.026855174, 0.0051908446, -0.0008031836, 7.9241305e-05},
    {0.12837916709551256, -0.37612638903183476, 0.11283791670943447, -0.026866170643060957,
     0.005223977605994571, -0.0008548325931660792, 0.00012055293805340326, -1.4924718720302778e-05,
     1.6447227964945758e-06, -1.6207144034941102e-07, 1.3714852350423883e-08,
     -7.787065302378413e-10}};

/* log(erfc(x)) in powers of x - 1, from 1 to where erf rounds to 1. */
static const f_series erf_far = {
    {-1.8496056, -2.6389654, -0.84313035, -0.04146169, 0.009833836, -0.0017886508, 0.00017663177},
    {-1.8496055099332485, -2.638967514234724, -0.8431072563622102, -0.04156109796620538,
     0.010033824545150298, -0.0019778971868846863, 0.00023729999149411116, 2.6341813698081734e-05,
     -2.7287335688709805e-05, 9.794708755022472e-06, -2.2572662390075805e-06, 2.979767799741429e-07,
     7.540163025791562e-09, -1.3745601459995759e-08, 3.1814404102157954e-09, -3.606110260735719e-10,
     1.7299325493582645e-11}};

val inline_erf(emitter *e, val x) {
  if (has_pieces(e, x)) return piecewise(e, x, &erf_pieces);
  val size = f_at_most(e, v_abs(e, x), f_either(e, x, 4, 6)), one = f_number(e, x, 1);
  val near = v_fma(e, f_polynomial(e, v_mul(e, size, size), &erf_near), size, size);
  val far = v_sub(e, one, inline_bounded_exp(e, f_polynomial(e, v_sub(e, size, one), &erf_far)));
  /* A NaN takes the near formula, since the far one can turn it into a number. */
  return v_copysign(e, v_select(e, v_le(e, one, size), far, near), x);
}

/* erfc(x) exp(x^2) / t in powers of t = 3 / (3 + x), up to where an f32 result is 0; and 2^x for
 * |x| <= 1/2. Both to 28 bits. */
static const f_series scaled_erfc = {
    .f64 = {0.18803597360134164, 0.1886811226229328, 0.17147065482335327, 0.19192225087996176,
            -0.0012725973086177508, 0.4023050843072947, -0.4397386926229803, 0.534659899587193,
            -0.2916994318860036, 0.055635734010064684}};
static const f_series rough_exp2 = {
    .f64 = {1.000000000554098, 0.6931472057363142, 0.24022646890829083, 0.05550328778478818,
            0.00961848894798382, 0.0013399930738177833, 0.00015345812806274496}};

/* In f64, where x^2 is exact and nothing underflows. */
val inline_erfc(emitter *e, val x) {
  val size = v_convert(e, f_at_most(e, v_abs(e, x), f_number(e, x, 10.1)), FRIT_F64);
  val three = f_number(e, size, 3), t = v_div(e, three, v_add(e, size, three));
  val scaled = v_mul(e, t, f_split_polynomial(e, t, &scaled_erfc));
  val square = v_mul(e, size, size), rate = f_number(e, size, -M_LOG2E);
  val rounder = f_rounder(e, size, 0), rounded = v_fma(e, square, rate, rounder);
  val fraction = v_fma(e, square, rate, v_sub(e, rounder, rounded));
  val falling = f_scale_normal(e, f_split_polynomial(e, fraction, &rough_exp2), rounded);
  val tail = v_convert(e, v_mul(e, scaled, falling), x.type);
  return v_select(e, v_lt(e, x, f_number(e, x, 0)), v_sub(e, f_number(e, x, 2), tail), tail);
}
