/* A host program that has threads, OpenMP and a BLAS of its own. Its argument names the case. */
#include <complex.h>
#include <dirent.h>
#include <dlfcn.h>
#include <frit/frit.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Declared here because clang-tidy cannot read GCC's omp.h. */
int omp_get_max_threads(void);
void omp_set_num_threads(int count);

enum { ORDER = 300, CROWD = 250 };

static void expect(bool holds, const char *claim) {
  if (holds) return;
  fprintf(stderr, "not so: %s\n", claim);
  exit(EXIT_FAILURE);
}
#define EXPECT(claim) expect(claim, #claim)

static frit_executable *compile(const char *text, int threads) {
  frit_options *options = frit_options_new();
  frit_options_set_threads(options, threads);
  frit_executable *e = frit_compile(frit_parse(text, strlen(text), NULL, NULL), options, NULL);
  EXPECT(e);
  return e;
}

static int thread_count(void) {
  DIR *tasks = opendir("/proc/self/task");
  EXPECT(tasks);
  int count = 0;
  while (readdir(tasks)) count++;
  closedir(tasks);
  return count;
}

/* The matrix I + ones has the eigenvalues 1 and ORDER + 1, and its factor starts with sqrt(2). */
static void factor(int batch, int threads) {
  static double a[4][ORDER][ORDER], l[4][ORDER][ORDER], w[4][ORDER];
  for (int b = 0; b < batch; b++)
    for (int i = 0; i < ORDER; i++)
      for (int j = 0; j < ORDER; j++) a[b][i][j] = 1 + (i == j);
  char text[200];
  snprintf(text, sizeof text,
           "func f(%%a: f64[%d,%d,%d]) {\n%%w = eigh %%a\n%%l = cholesky %%a\nreturn %%w, %%l\n}",
           batch, ORDER, ORDER);
  EXPECT(frit_run(compile(text, threads), (const void *[]){a}, (void *[]){w, l}, NULL));
  EXPECT(fabs(w[batch - 1][ORDER - 1] - (ORDER + 1)) < 1e-9);
  EXPECT(fabs(l[batch - 1][0][0] - sqrt(2)) < 1e-15);
}

static void settings(void) {
  int (*blas_threads)(void) =
      dlsym(dlopen("libopenblas.so.0", RTLD_NOW), "openblas_get_num_threads");
  omp_set_num_threads(7);
  int threads_before = thread_count(), blas_before = blas_threads();
  factor(1, 1);
  EXPECT(thread_count() == threads_before);
  factor(4, 3);
  EXPECT(thread_count() <= threads_before + 2);
  factor(1, 3); /* on BLAS's threads */
  EXPECT(omp_get_max_threads() == 7 && blas_threads() == blas_before);
}

static pthread_barrier_t start;
static float complex tall[ORDER * ORDER * 8];

static void *multiply(void *executable) {
  float complex product[100 * 100];
  pthread_barrier_wait(&start);
  EXPECT(frit_run(executable, (const void *[]){tall, tall}, (void *[]){product}, NULL));
  for (int i = 0; i < 100 * 100; i++) EXPECT(product[i] == 7200);
  return NULL;
}

/* Each product outlasts a time slice, so that the callers pile up even on one core. */
static void crowd(void) {
  for (size_t i = 0; i < sizeof tall / sizeof *tall; i++) tall[i] = 1;
  frit_executable *e = compile(
      "func f(%a: c64[100,7200], %b: c64[7200,100]) {\n%c = matmul %a, %b\nreturn %c\n}", 1);
  static pthread_t threads[CROWD];
  pthread_barrier_init(&start, NULL, CROWD);
  for (int i = 0; i < CROWD; i++) EXPECT(pthread_create(&threads[i], NULL, multiply, e) == 0);
  for (int i = 0; i < CROWD; i++) pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  if (strcmp(argv[1], "load_other") == 0) EXPECT(dlopen("./libother.so", RTLD_NOW | RTLD_GLOBAL));
  if (strcmp(argv[1], "crowd") == 0)
    crowd();
  else if (strcmp(argv[1], "settings") == 0)
    settings();
  else
    factor(1, 1);
}
