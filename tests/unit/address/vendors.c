#include "agent/database/odbc/vendor.h"
#include "agent/net/redact.h"
#include "tests/unit/helpers.h"

#include <criterion/criterion.h>

#define MICROSOFT ";driver=libmsodbcsql.so"
#define FREETDS ";driver=libtdsodbc.so"
#define PLACE(protocol, port)                                                                                          \
    "(DESCRIPTION=(CONNECT_TIMEOUT=10)(ADDRESS=(PROTOCOL=" protocol ")(HOST=db)(PORT=" port "))"

/* The connection string, and for FreeTDS its configuration file too. */
static char *translate(const char *url, GError **error)
{
    g_autoptr(Address) address = address_parse(url, error);
    if (address && !g_hash_table_contains(address->parameters, "driver"))
        url_parameters_set(address->parameters, "driver", "any");
    g_autoptr(Attributes) attributes = address ? address->vendor->attributes(address, error) : NULL;
    if (!attributes)
        return NULL;
    g_autofree char *text = attributes_to_string(attributes);
    g_autofree char *file = NULL;
    if (strstr(text, "Servername="))
        cr_assert(g_file_get_contents(g_getenv("FREETDSCONF"), &file, NULL, NULL));
    return g_strconcat(text, file ? strrchr(file, '[') : NULL, NULL);
}

Test(vendor_urls, become_connection_strings)
{
    static const char *const cases[][2] = {
        {"jdbc:sqlserver://db" MICROSOFT, "Server=tcp:db,1433;Encrypt=yes;TrustServerCertificate=no;"},
        {"jdbc:sqlserver://db\\Sales;encrypt=false" MICROSOFT,
         "Server=db\\Sales;Encrypt=no;TrustServerCertificate=yes"},
        {"jdbc:sqlserver://db\\sales:1500" MICROSOFT, "Server=tcp:db,1500;"},
        {"jdbc:sqlserver://;serverName=db;portNumber=9; DatabaseName = {a;b}" MICROSOFT, "={a;b};Server=tcp:db,9;"},
        {"sqlserver://db;databaseName=x;user=a@b;password={p}};q}" MICROSOFT,
         "UID=a@b;PWD={p}};q};APP=agent;Database=x"},
        {"sqlserver://me:p%3Bq@db:1/x?driver=libmsodbcsql.so&instance=i", "UID=me;PWD={p;q};APP=agent;Database=x;"},
        {"jdbc:sqlserver://db;encrypt=strict;trustServerCertificate=true" MICROSOFT,
         "strict;TrustServerCertificate=no"},
        {"jdbc:sqlserver://db;integratedSecurity=true;authenticationScheme=JavaKerberos" MICROSOFT, "_Connection=yes"},
        {"jdbc:sqlserver://db;hostNameInCertificate=other" MICROSOFT, "HostNameInCertificate=other;"},
        {"jdbc:sqlserver://a.cloud;hostNameInCertificate=*.cloud" FREETDS, "require\nport = 1433\nca file = /proc"},
        {"jdbc:sqlserver://db;instanceName=sales;encrypt=false" FREETDS, "encryption = request\ninstance = sales\n"},
        {"jdbc:sqlserver://db;integratedSecurity=true;authenticationScheme=NTLM;domain=D;user=u" FREETDS, "UID=D\\u;"},
        {"jdbc:jtds:sqlserver://db:2/x;ssl=authenticate" FREETDS, "check certificate hostname = yes"},
        {"jdbc:jtds:sqlserver://db/x;ssl=request;useLOBs=false" FREETDS, "encryption = require\nport = 1433\n"},
        {"JDBC:JTDS:SQLSERVER://db/x" FREETDS, "encryption = request\n"},

        {"jdbc:oracle:thin:@db:1522:ORCL", "DBQ=" PLACE("TCP", "1522") "(CONNECT_DATA=(SID=ORCL)));"},
        {"jdbc:oracle:thin:me/\"p@/q\"@//db/a.b",
         "PWD={p@/q};DBQ=" PLACE("TCP", "1521") "(CONNECT_DATA=(SERVICE_NAME=a.b"},
        {"jdbc:oracle:thin:@db:1521/pdb", "(SERVICE_NAME=pdb)"},
        {"oracle://me:p@db/?sid=ORCL", "UID=me;PWD={p};DBQ=" PLACE("TCP", "1521") "(CONNECT_DATA=(SID=ORCL)));"},
        {"jdbc:oracle:oci:/@sales_high", "Driver=any;DBQ=sales_high;"},
        {"jdbc:oracle:thin:@tcps://db:2484/s?wallet_location=/w",
         PLACE("TCPS", "2484") "(CONNECT_DATA=(SERVICE_NAME=s))(SECURITY=(SSL_SERVER_DN_MATCH=TRUE)"
                               "(MY_WALLET_DIRECTORY=\"/w\")));"},
        {"jdbc:oracle:thin:@(DESCRIPTION=\n(ADDRESS=(PROTOCOL=tcp)(HOST=a)))",
         "DBQ=(DESCRIPTION= (ADDRESS=(PROTOCOL=tcp)"},
        {"jdbc:oracle:thin:@(description=(address=(protocol=tcps)))", "tcps))(SECURITY=(SSL_SERVER_DN_MATCH=TRUE)));"},
        {"jdbc:oracle:thin:@(DESCRIPTION=(ADDRESS=(PROTOCOL=TCPS))(SECURITY=(TLS_SERVER_DN_MATCH=ON)))",
         "MATCH=ON)));"},

        {"jdbc:db2://db:446/LOC:currentSchema=Sales;", "Hostname=db;Port=446;Database=LOC;CurrentSchema=Sales;"},
        {"db2://db/x?ssl=true&sslCertLocation=/ca.pem",
         "Security=SSL;SSLClientHostnameValidation=Basic;SSLServerCertificate=/ca.pem;"},
        {"jdbc:db2://db/x:securityMechanism=9;encryptionAlgorithm=2;", "Authentication=SERVER_ENCRYPT_AES;"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *text = translate(cases[i][0], &error);
        cr_expect(text && strstr(text, cases[i][1]), "%s gave %s", cases[i][0], text ? text : error->message);
    }
}

Test(vendor_urls, are_refused_with_the_cause_and_without_the_password)
{
    static const char *const cases[][2] = {
        {"jdbc:sqlserver:db;password=hunter2", "malformed"},
        {"jdbc:sqlserver://db;password=a;hunter2", "braces"},
        {"jdbc:sqlserver://db;password={hunter2", "braces"},
        {"jdbc:sqlserver://db;databaseNmae=x;password=hunter2", "did you mean 'databaseName'"},
        {"jdbc:sqlserver://db;encrypt=ture", "'encrypt' cannot be"},
        {"jdbc:sqlserver://db;encrypt=true;ssl=off", "both"},
        {"jdbc:sqlserver://db;encrypt=true;encrypt=false", "twice"},
        {"jdbc:sqlserver://db;trustStore=/a.jks", "keytool"},
        {"jdbc:sqlserver://db;trustStorePassword=hunter2", "not supported"},
        {"jdbc:sqlserver://db;failoverPartner=b", "not supported"},
        {"jdbc:sqlserver://db;encrypt=strict" FREETDS, "cannot honour encrypt=strict"},
        {"jdbc:sqlserver://db;hostNameInCertificate=other" FREETDS, "cannot honour hostNameInCertificate"},
        {"jdbc:sqlserver://db;domain=D;user=u" MICROSOFT, "no domain login"},
        {"jdbc:sqlserver://db;driver=other.so", "neither"},
        {"sqlserver://db%0Aencryption%20=%20off/x?driver=libtdsodbc.so", "malformed"},
        {"jdbc:oracle:thin:me/hunter2", "malformed"},
        {"jdbc:oracle:thin:me/a@hunter2@db", "malformed"},
        {"jdbc:oracle:thin:me/hunter2@ldap://db:389/x,cn=y", "malformed"},
        {"jdbc:oracle:thin:@db/x?wallet_location=/w", "does not turn it on"},
        {"jdbc:oracle:thin:@alias?ssl=true", "alias"},
        {"jdbc:oracle:thin:@(DESCRIPTION=(ADDRESS=(PROTOCOL=TCPS))(SECURITY=(A=b)))", "SSL_SERVER_DN_MATCH"},
        {"oracle://db/x)(SERVER=shared", "one of ()"},
        {"oracle://db", "no service"},
        {"jdbc:db2:SAMPLE", "odbc:DSN="},
        {"jdbc:db2://db/x:sslCertLocation=/ca.pem;", "TLS is off"},
        {"jdbc:db2://db/x:password=hunter2;securityMechanism=13;", "Kerberos"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        cr_assert_null(translate(cases[i][0], &error), "%s", cases[i][0]);
        expect_error(error, ERROR_FATAL, cases[i][1]);
        expect_error(error, ERROR_FATAL, "\nhint: ");
        cr_expect_null(strstr(error->message, "hunter2"), "%s", error->message);
    }
}

Test(vendor_urls, register_their_passwords)
{
    address_free(address_parse("jdbc:oracle:thin:me/first-one@db", NULL));
    address_free(address_parse("jdbc:sqlserver://db;password={second;one}", NULL));
    g_autofree char *text = redact("first-one, second;one");
    cr_expect_str_eq(text, "***, ***");
}
