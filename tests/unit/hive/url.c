#include "agent/hive/url.h"
#include "tests/unit/helpers.h"

#include <criterion/criterion.h>

Test(hive_url, reads_the_server_database_and_mode)
{
    static const struct {
        const char *text, *host, *database;
        unsigned port;
        HiveAuth auth;
    } cases[] = {
        {"jdbc:hive2://h", "h", "default", 10000, HIVE_AUTH_PLAIN},
        {" JDBC:HIVE2://h:1/sales ", "h", "sales", 1, HIVE_AUTH_PLAIN},
        {"hive2://h:10001/;auth=noSasl", "h", "default", 10001, HIVE_AUTH_NOSASL},
        {"hive2://h;AUTH=NOSASL;", "h", "default", 10000, HIVE_AUTH_NOSASL},
        {"hive2://[::1]:9/d;ssl=false; transportMode=binary;auth=LDAP", "::1", "d", 9, HIVE_AUTH_PLAIN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(HiveUrl) url = hive_url_parse(cases[i].text, &error);
        assert_no_error(error);
        cr_expect_str_eq(url->host, cases[i].host);
        cr_expect_str_eq(url->database, cases[i].database);
        cr_expect(url->port == cases[i].port && url->auth == cases[i].auth, "%s", cases[i].text);
    }
}

Test(hive_url, passes_logins_and_settings_on)
{
    g_autoptr(HiveUrl) url =
        hive_url_parse("hive2://h/d;user=ann;password=a=b/c@d;hive.server2.proxy.user=bob?a.b=1;c=x=y#v=2", NULL);
    cr_assert_not_null(url);
    cr_expect_str_eq(url->user, "ann");
    cr_expect_str_eq(url->password, "a=b/c@d");
    cr_expect_eq(g_hash_table_size(url->settings), 4);
    cr_expect_str_eq(g_hash_table_lookup(url->settings, "hive.server2.proxy.user"), "bob");
    cr_expect_str_eq(g_hash_table_lookup(url->settings, "set:hiveconf:a.b"), "1");
    cr_expect_str_eq(g_hash_table_lookup(url->settings, "set:hiveconf:c"), "x=y");
    cr_expect_str_eq(g_hash_table_lookup(url->settings, "set:hivevar:v"), "2");
}

Test(hive_url, refuses_what_it_cannot_honour_and_repeats_no_secret)
{
    static const char *const cases[][2] = {
        {"jdbc:hive://h", "starts with neither"},
        {"hive2://", "no valid host"},
        {"hive2://h:0", "no valid host"},
        {"hive2://h:65536", "no valid host"},
        {"hive2://h:ten", "no valid host"},
        {"hive2://a:1,b:2", "several hosts"},
        {"hive2://ann:SECRET@h", "login before its host"},
        {"hive2://h/password=SECRET", "no valid database"},
        {"hive2://h/;ssl=true", "'ssl'"},
        {"hive2://h/;principal=hive/_HOST@X", "'principal'"},
        {"hive2://h/;transportMode=http", "'transportMode'"},
        {"hive2://h/?hive.server2.transport.mode=http", "'hive.server2.transport.mode'"},
        {"hive2://a,b/;serviceDiscoveryMode=zooKeeper", "'serviceDiscoveryMode'"},
        {"hive2://h/;saslQop=auth-conf", "'saslQop'"},
        {"hive2://h/;auth=delegationToken", "'auth'"},
        {"hive2://h/;trustStorePassword=SECRET", "'trustStorePassword'"},
        {"hive2://h/;pasword=SECRET", "did you mean 'password'"},
        {"hive2://h/;password=half;SECRET", "without '='"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        cr_assert_null(hive_url_parse(cases[i][0], &error), "%s", cases[i][0]);
        expect_error(error, ERROR_FATAL, cases[i][1]);
        cr_expect_null(strstr(error->message, "SECRET"), "%s", error->message);
    }
}
