/* Long runs of random programs from the command line. */
#include "tests/differential/trial.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: frit-differential [--seed N] [--count N] [--check NAME]... [--jobs N] [--no-shrink] "
    "[--gpu]\n"
    "       frit-differential --seed N [--check NAME] [--cuts N] [--results N] [--limit N] "
    "--replay\n"
    "\n"
    "Tries a random program for each seed, and prints each one that goes wrong as frit's text.\n"
    "A program gets one of the checks values, sizes, vmap, gradient and accuracy, or of those\n"
    "named. --replay prints one program with its plan, and runs it in this process. --gpu runs\n"
    "them on the simulator, or on a real GPU if the environment has FRIT_TEST_REAL_GPU.\n";

typedef struct settings {
  series series;
  uint64_t jobs, cuts, results, limit;
  bool replay;
} settings;

static bool read_number(uint64_t *number) {
  char *end;
  errno = 0;
  *number = strtoull(optarg, &end, 0);
  return *optarg >= '0' && *optarg <= '9' && !*end && !errno;
}

static bool read_check(unsigned *checks) {
  check c = 0;
  while (c < CHECK_COUNT && strcmp(optarg, check_name(c)) != 0) c++;
  *checks |= 1U << c;
  return c < CHECK_COUNT;
}

static bool read_option(int letter, settings *s) {
  switch (letter) {
  case 's': return read_number(&s->series.seed);
  case 'n': return read_number(&s->series.count);
  case 'k': return read_check(&s->series.checks);
  case 'j': return read_number(&s->jobs) && s->jobs >= 1 && s->jobs <= MOST_JOBS;
  case 'c': return read_number(&s->cuts);
  case 'r': return read_number(&s->results);
  case 'l': return read_number(&s->limit);
  case 'p': return s->replay = true;
  case 'g': return s->series.on_gpu = true;
  case 'w': s->series.shrinks = false; return true;
  default: return false;
  }
}

static bool read_settings(int argc, char **argv, settings *s) {
  static const struct option options[] = {{"seed", required_argument, NULL, 's'},
                                          {"count", required_argument, NULL, 'n'},
                                          {"check", required_argument, NULL, 'k'},
                                          {"jobs", required_argument, NULL, 'j'},
                                          {"cuts", required_argument, NULL, 'c'},
                                          {"results", required_argument, NULL, 'r'},
                                          {"limit", required_argument, NULL, 'l'},
                                          {"replay", no_argument, NULL, 'p'},
                                          {"no-shrink", no_argument, NULL, 'w'},
                                          {"gpu", no_argument, NULL, 'g'},
                                          {0}};
  for (int letter; (letter = getopt_long(argc, argv, "", options, NULL)) != -1;)
    if (!read_option(letter, s)) return false;
  if (!s->series.checks) s->series.checks = ALL_CHECKS;
  return optind == argc;
}

static bool replay(const settings *s) {
  recipe r = recipe_for(s->series.seed, s->series.checks);
  r.on_gpu = s->series.on_gpu;
  r.cuts = s->cuts;
  r.results = s->results;
  r.limit = s->limit;
  verdict v;
  print_program(stdout, r, UP_TO_PLAN);
  try_here(r, NULL, &v);
  print_verdict(stdout, r, &v);
  return !went_wrong(&v);
}

int main(int argc, char **argv) {
  settings s = {.series = {.count = 1000, .shrinks = true}, .jobs = 1};
  if (!read_settings(argc, argv, &s)) {
    fputs(usage, stderr);
    return 2;
  }
  setvbuf(stdout, NULL, _IOLBF, 0);
  if (s.replay) return !replay(&s);
  const tally *t = try_series(s.series, (int)s.jobs, stdout);
  print_tally(stdout, t);
  bool agreed = t->faults == 0;
  test_release_all();
  return !agreed;
}
