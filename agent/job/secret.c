#include "agent/job/secret.h"

#include "agent/job/credentials.h"
#include "agent/job/hadoop/alias.h"
#include "agent/job/small_file.h"
#include "agent/net/redact.h"
#include "agent/net/url.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_COMPLAINT 1000
#define MAX_OUTPUT (1 << 20)
#define COMMAND_VARIABLE "AGENT_PASSWORD_COMMAND"
#define RUN_COMMAND "eval \"unset " COMMAND_VARIABLE "; $" COMMAND_VARIABLE "\""

static bool read_variable(const char *name, char **out_password, GError **error)
{
    *out_password = g_strdup(g_getenv(name));
    return *out_password || fail(error, ERROR_FATAL,
                                 "the environment variable '%s' is not set\n"
                                 "hint: export it with the password, or use 'password-file'",
                                 name);
}

static bool read_file(const char *path, SecretFetch fetch, const Site *site, char **out_password, GError **error)
{
    g_autofree char *local = credentials_find_file(path);
    g_autoptr(GBytes) content = path_is_url(path) ? fetch(path, site, error) : small_file_read(local, error);
    if (!content) {
        g_prefix_error(error, "cannot read the password file '%s': ", path);
        return false;
    }
    size_t size = 0;
    g_autofree char *text = small_file_text(content, &size);
    if (strlen(text) < size)
        return fail(error, ERROR_FATAL,
                    "the password file '%s' holds NUL bytes\nhint: save it as plain text in UTF-8, not UTF-16", path);
    *out_password = cut_final_line_break(g_steal_pointer(&text));
    return true;
}

/* The command itself is never shown: it may hold a token. */
static bool report_command(int status, const char *complaint, GError **error)
{
    g_autofree char *redacted = redact(complaint);
    g_autofree char *shown = g_utf8_make_valid(redacted, MIN(strlen(redacted), MAX_COMPLAINT));
    g_strdelimit(g_strstrip(shown), "\r\n", ' ');
    g_autofree char *outcome = status == 0         ? g_strdup("printed no password")
                               : WIFEXITED(status) ? g_strdup_printf("exited with status %d", WEXITSTATUS(status))
                                                   : g_strdup_printf("was killed by signal %d", WTERMSIG(status));
    return fail(error, ERROR_FATAL,
                "'password-command' %s%s%s\nhint: run it by hand as this user; it must print the password alone",
                outcome, *shown ? ": " : "", shown);
}

static void kill_command(void *pid)
{
    kill(*(const GPid *)pid, SIGKILL);
}

static bool run_shell(const char *command, int output, int complaint, Cancel *cancel, int *out_status, GError **error)
{
    /* Anyone can read a process's arguments, and the command may hold a token, or a value of --set. */
    const char *arguments[] = {"/bin/sh", "-u", "-c", RUN_COMMAND, NULL};
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), COMMAND_VARIABLE, command, true);
    g_autoptr(GError) cause = NULL;
    GPid pid = 0;
    if (output < 0 || complaint < 0 ||
        !g_spawn_async_with_fds(NULL, (char **)arguments, environment, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &pid, -1,
                                output, complaint, &cause))
        return fail(error, ERROR_FATAL, "cannot start 'password-command': %s",
                    cause ? cause->message : g_strerror(errno));
    /* It is reaped only once nothing can kill it, since its number is then free for another process. */
    cancel_watch(cancel, kill_command, &pid);
    TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOWAIT));
    cancel_unwatch(cancel, kill_command, &pid);
    waitpid(pid, out_status, 0);
    if (cancel_check(cancel, error))
        return true;
    g_prefix_error(error, "waiting for 'password-command': ");
    return false;
}

/* Closes `file`. */
static char *take_text(int file)
{
    char *text = g_malloc0(MAX_OUTPUT + 1);
    if (pread(file, text, MAX_OUTPUT, 0) < 0)
        *text = '\0';
    close(file);
    return text;
}

/* Unlike a pipe, a file in memory does not make us wait for a daemon that the command leaves behind. */
static bool run_command(const char *command, Cancel *cancel, char **out_password, GError **error)
{
    const int output_file = memfd_create("output", MFD_CLOEXEC);
    const int complaint_file = memfd_create("complaint", MFD_CLOEXEC);
    int status = 0;
    const bool ran = run_shell(command, output_file, complaint_file, cancel, &status, error);
    const bool is_too_long = lseek(output_file, 0, SEEK_END) > MAX_OUTPUT;
    g_autofree char *output = take_text(output_file);
    g_autofree char *complaint = take_text(complaint_file);
    if (!ran)
        return false;
    if (is_too_long)
        return fail(error, ERROR_FATAL,
                    "'password-command' printed more than 1 MB\nhint: it must print the password alone");
    g_autofree char *password = g_strdup(cut_final_line_break(output));
    if (status != 0 || !*password) {
        if (*password)
            redact_add(password);
        return report_command(status, complaint, error);
    }
    *out_password = g_steal_pointer(&password);
    return true;
}

bool secret_read(const Login *login, SecretFetch fetch, const Site *site, Cancel *cancel, char **out_password,
                 GError **error)
{
    *out_password = NULL;
    if ((login->password_env && !read_variable(login->password_env, out_password, error)) ||
        (login->password_file && !read_file(login->password_file, fetch, site, out_password, error)) ||
        (login->password_alias && !(*out_password = alias_read(login->password_alias, fetch, site, error))) ||
        (login->password_command && !run_command(login->password_command, cancel, out_password, error)))
        return false;
    if (*out_password && **out_password)
        redact_add(*out_password);
    return true;
}
