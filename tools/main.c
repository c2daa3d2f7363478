/* The frit command: reads the command line, and hands it to one of the commands. */
#include "tool.h"

#include <errno.h>
#include <frit/transform.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char HELP[] =
    "frit compiles tensor programs to fused, vectorised, threaded machine code.\n"
    "\n"
    "Usage:\n"
    "  frit dump PROGRAM [--stage STAGE] [--dot]     print a stage of compiling\n"
    "  frit run PROGRAM ARG.npy... [--output DIR]    print or save the results\n"
    "  frit bench PROGRAM [ARG.npy...] [--json]      time fused beside unfused\n"
    "  frit check FILE...                            run self-checking StableHLO\n"
    "  frit compile PROGRAM --output NAME            write NAME.o and NAME.h\n"
    "\n"
    "PROGRAM is frit's own text (.frit) or StableHLO text (.mlir).\n"
    "\n"
    "Options:\n"
    "  --stage STAGE   built (the default), optimized, fused, llvm or asm\n"
    "  --dot           a Graphviz graph, for the stages up to fused\n"
    "  --output PATH   for run, the folder for result0.npy, result1.npy, ...\n"
    "  --json          one JSON object instead of a table\n"
    "  --fused-only    do not time the unfused program\n"
    "  --size NAME=N   the size of a run-time dimension that no argument gives.\n"
    "                  dump --stage fused then shows the kernels for that size\n"
    "  --typical NAME=N\n"
    "                  also compile a version that is tuned for this size\n"
    "  --profile       for bench, each kernel's share of the time, and its source\n"
    "  --check-nans    for run, stop at the first op that makes a NaN, and name it\n"
    "  --grad[=K]      give result K, then the gradient of its sum for each\n"
    "                  floating-point argument\n"
    "  --threads N     use at most N threads (default: every available CPU)\n"
    "  --device NAME   cpu (the default), or an NVIDIA GPU: cuda or cuda:N. With an\n"
    "                  architecture such as sm_90, dump and compile need no GPU\n"
    "  --cpu NAME      native (the default), x86-64, x86-64-v2, x86-64-v3,\n"
    "                  x86-64-v4 or aarch64\n"
    "  --no-fuse       make one kernel for each op\n"
    "  --fast-math     allow elementwise multiplies and adds to be contracted\n"
    "  -h, --help      print this text\n"
    "  --version       print frit's version\n"
    "\n"
    "Examples:\n"
    "  frit bench examples/slogdet.frit\n"
    "  frit dump examples/slogdet.frit --stage fused\n"
    "  frit dump model.mlir --stage optimized --dot | dot -Tsvg > model.svg\n"
    "  frit run model.mlir x.npy weights.npy --output results\n"
    "  frit run loss.frit x.npy --grad\n"
    "  frit bench any_batch.frit --size n=65536 --threads 1 --json\n"
    "  frit compile model.mlir --cpu x86-64-v3 --output model\n"
    "\n"
    "Exit status: 0 for success, 1 for a failure, 2 for wrong usage.\n";

/* Bits, so that a command can list those it takes. They lie above getopt's own characters. */
enum {
  STAGE = 1 << 8,
  DOT = 1 << 9,
  OUTPUT = 1 << 10,
  JSON = 1 << 11,
  FUSED_ONLY = 1 << 12,
  SIZE = 1 << 13,
  GRAD = 1 << 14,
  THREADS = 1 << 15,
  CPU = 1 << 16,
  NO_FUSE = 1 << 17,
  FAST_MATH = 1 << 18,
  VERSION = 1 << 19,
  HELP_WANTED = 1 << 20,
  DEVICE = 1 << 21,
  TYPICAL = 1 << 22,
  PROFILE = 1 << 23,
  CHECK_NANS = 1 << 24,
  TARGET = CPU | DEVICE | FAST_MATH
};

static const struct option OPTIONS[] = {
    {"stage", required_argument, NULL, STAGE},     {"dot", no_argument, NULL, DOT},
    {"output", required_argument, NULL, OUTPUT},   {"json", no_argument, NULL, JSON},
    {"fused-only", no_argument, NULL, FUSED_ONLY}, {"size", required_argument, NULL, SIZE},
    {"grad", optional_argument, NULL, GRAD},       {"threads", required_argument, NULL, THREADS},
    {"cpu", required_argument, NULL, CPU},         {"no-fuse", no_argument, NULL, NO_FUSE},
    {"fast-math", no_argument, NULL, FAST_MATH},   {"version", no_argument, NULL, VERSION},
    {"help", no_argument, NULL, HELP_WANTED},      {"device", required_argument, NULL, DEVICE},
    {"typical", required_argument, NULL, TYPICAL}, {"profile", no_argument, NULL, PROFILE},
    {"check-nans", no_argument, NULL, CHECK_NANS}, {NULL, 0, NULL, 0}};

typedef struct command {
  const char *name;
  tool_status (*run)(const tool_options *options);
  int allowed, required;
  bool many_files;
} command;

static const command COMMANDS[] = {
    {"dump", command_dump, TARGET | NO_FUSE | GRAD | TYPICAL | SIZE | STAGE | DOT, 0, false},
    {"run", command_run, TARGET | NO_FUSE | GRAD | TYPICAL | THREADS | SIZE | OUTPUT | CHECK_NANS,
     0, true},
    {"bench", command_bench, TARGET | GRAD | TYPICAL | THREADS | SIZE | JSON | FUSED_ONLY | PROFILE,
     0, true},
    {"check", command_check, TARGET | NO_FUSE | THREADS, 0, true},
    {"compile", command_compile, TARGET | NO_FUSE | GRAD | TYPICAL | OUTPUT, OUTPUT, false}};

/* -1 unless `text` is a whole number from 0 to `most`. */
static int64_t parse_count(const char *text, int64_t most) {
  char *end;
  errno = 0;
  long long count = strtoll(text, &end, 10);
  return errno || end == text || *end || count < 0 || count > most ? -1 : count;
}

/* The index of `word` among name(0), name(1), ..., or -1 after listing them. */
static int parse_choice(const char *option, const char *word, const char *(*name)(size_t)) {
  for (size_t i = 0; name(i); i++)
    if (!strcmp(word, name(i))) return (int)i;
  char *choices = tool_format("%s", name(0));
  for (size_t i = 1; name(i); i++)
    choices = tool_append(choices, "%s%s", name(i + 1) ? ", " : " or ", name(i));
  tool_fail("%s takes %s, got '%s'", option, choices, word);
  free(choices);
  return -1;
}

static const char *stage_name(size_t index) { return frit_stage_name((frit_stage)index); }

static bool parse_size(const char *option, tool_size *parsed, char *text) {
  char *equals = strrchr(text, '=');
  int64_t size = equals ? parse_count(equals + 1, INT64_MAX) : -1;
  if (size < 0) return tool_fail("%s takes NAME=N, as in n=1024, got '%s'", option, text);
  *equals = '\0';
  *parsed = (tool_size){text, size};
  return true;
}

static bool parse_value(tool_options *options, int option, char *value) {
  switch (option) {
  case OUTPUT: options->output = value; return *value || tool_fail("--output needs a path");
  case DEVICE: options->device = value; return true;
  case SIZE: return parse_size("--size", &options->sizes[options->size_count++], value);
  case TYPICAL: return parse_size("--typical", &options->typical[options->typical_count++], value);
  case CPU: options->cpu = value; return parse_choice("--cpu", value, frit_cpu_name) >= 0;
  case STAGE: {
    int stage = parse_choice("--stage", value, stage_name);
    options->stage = (frit_stage)stage;
    return stage >= 0;
  }
  case THREADS:
    options->threads = (int)parse_count(value, FRIT_MAX_THREADS);
    return options->threads > 0 ||
           tool_fail("--threads takes a number from 1 to %d, got '%s'", FRIT_MAX_THREADS, value);
  default:
    options->grad_result = parse_count(value, INT64_MAX);
    return options->grad_result >= 0 ||
           tool_fail("--grad= takes the number of a result, got '%s'", value);
  }
}

/* Returns the options that were given, as bits, or -1. */
static int parse_options(tool_options *options, int argc, char **argv) {
  int given = 0;
  for (int option; (option = getopt_long(argc, argv, "h", OPTIONS, NULL)) != -1;) {
    if (option == '?' || (optarg && !parse_value(options, option, optarg))) return -1;
    given |= option == 'h' ? HELP_WANTED : option;
  }
  options->dot = given & DOT;
  options->json = given & JSON;
  options->fused_only = given & FUSED_ONLY;
  options->profile = given & PROFILE;
  options->check_nans = given & CHECK_NANS;
  options->grad = given & GRAD;
  options->no_fuse = given & NO_FUSE;
  options->fast_math = given & FAST_MATH;
  return given;
}

static bool suits(const command *c, const tool_options *options, int given) {
  for (const struct option *option = OPTIONS; option->name; option++) {
    if (option->val & given & ~c->allowed)
      return tool_fail("%s does not take --%s", c->name, option->name);
    if (option->val & c->required & ~given)
      return tool_fail("%s needs --%s", c->name, option->name);
  }
  if (!options->file_count) return tool_fail("%s needs a program", c->name);
  if (options->file_count > 1 && !c->many_files)
    return tool_fail("%s takes one program, got %zu files", c->name, options->file_count);
  if (c->run == command_dump && given & SIZE &&
      (options->stage != FRIT_STAGE_FUSED || options->dot))
    return tool_fail("dump takes --size only with --stage fused, and without --dot");
  if (options->dot && options->stage > FRIT_STAGE_FUSED)
    return tool_fail("--dot draws the stages built, optimized and fused, not %s",
                     frit_stage_name(options->stage));
  return true;
}

static const char *command_name(size_t index) {
  return index < sizeof COMMANDS / sizeof *COMMANDS ? COMMANDS[index].name : NULL;
}

static tool_status dispatch(tool_options *options, int argc, char **argv) {
  int given = parse_options(options, argc, argv);
  if (given < 0) return TOOL_USAGE;
  if (given & (HELP_WANTED | VERSION)) {
    if (given & HELP_WANTED)
      fputs(HELP, stdout);
    else
      printf("frit %s\n", frit_version());
    return TOOL_SUCCESS;
  }
  if (optind == argc) {
    tool_fail("usage: frit dump|run|bench|check|compile FILE... [OPTION...]");
    return TOOL_USAGE;
  }
  int index = parse_choice("the command line", argv[optind], command_name);
  options->files = argv + optind + 1;
  options->file_count = argc - optind - 1;
  if (index < 0 || !suits(&COMMANDS[index], options, given)) return TOOL_USAGE;
  return COMMANDS[index].run(options);
}

int main(int argc, char **argv) {
  static char name[] = "frit";
  argv[0] = name; /* getopt starts its messages with this */
  tool_options options = {.sizes = tool_allocate(argc, sizeof(tool_size)),
                          .typical = tool_allocate(argc, sizeof(tool_size)),
                          .grad_result = FRIT_ONLY_RESULT};
  tool_status status = dispatch(&options, argc, argv);
  free(options.sizes);
  free(options.typical);
  if (status == TOOL_USAGE) fputs("Try 'frit --help'.\n", stderr);
  if (fflush(stdout) || ferror(stdout)) {
    tool_fail("cannot write the output: %s", strerror(errno));
    return TOOL_FAILURE;
  }
  return status;
}
