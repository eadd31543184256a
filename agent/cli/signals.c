#include "agent/cli/signals.h"

#include <semaphore.h>
#include <signal.h>

static sem_t arrived;
static volatile sig_atomic_t received;

static void on_stop(int number)
{
    received = number;
    sem_post(&arrived);
}

/* Unlike SIG_IGN, a handler is not inherited by a password command. */
static void on_broken_pipe(G_GNUC_UNUSED int number)
{
}

static void *await_signal(void *cancel)
{
    while (sem_wait(&arrived) != 0)
        continue;
    cancel_fire(cancel, received == SIGINT ? "stopped by SIGINT" : "stopped by SIGTERM");
    return NULL;
}

Cancel *signals_watch(void)
{
    static Cancel *cancel;
    cancel = cancel_new(NULL);
    sem_init(&arrived, 0, 0);
    g_thread_unref(g_thread_new("signals", await_signal, cancel));

    const struct sigaction stop = {.sa_handler = on_stop, .sa_flags = SA_RESTART | SA_RESETHAND};
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = on_broken_pipe, .sa_flags = SA_RESTART}, NULL);
    return cancel;
}
