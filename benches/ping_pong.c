// The ping-pong of crates/comm/examples/timings.rs in C. Arguments: threaded|unthreaded BYTES REPEATS.

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCHES = 20 };

int main(int count, char **arguments) {
    int level = strcmp(arguments[1], "threaded") ? MPI_THREAD_SINGLE : MPI_THREAD_SERIALIZED;
    int bytes = atoi(arguments[2]), repeats = atoi(arguments[3]), rank;
    MPI_Init_thread(&count, &arguments, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char *data = memset(malloc(bytes), 1, bytes);

    double least = INFINITY;
    for (int batch = 0; batch < BATCHES; batch++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        for (int repeat = 0; repeat < repeats; repeat++) {
            if (rank == 0) MPI_Send(data, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
            MPI_Recv(data, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            if (rank == 1) MPI_Send(data, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        }
        least = fmin(least, (MPI_Wtime() - start) / repeats);
    }
    if (rank == 0) printf("%e\n", least);
    return MPI_Finalize();
}
