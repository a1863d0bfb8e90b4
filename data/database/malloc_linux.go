package database

/*
#include <malloc.h>
#include <unistd.h>

// Go calls DuckDB on any of its threads, and glibc would give each an arena that keeps what it frees.
#ifdef M_ARENA_MAX
__attribute__((constructor)) static void limitArenas(void) { mallopt(M_ARENA_MAX, sysconf(_SC_NPROCESSORS_ONLN)); }
#endif
*/
import "C"
