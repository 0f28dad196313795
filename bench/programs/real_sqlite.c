/* Fills, indexes, joins and changes tables of an SQLite database in memory. */
#include "bench/programs/real_turns.h"

#include <sqlite3.h>

static const char script[] =
    "CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT);"
    "CREATE TABLE sale(id INTEGER PRIMARY KEY, customer INTEGER, price REAL, note TEXT);"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500)"
    "  INSERT INTO sale SELECT i, i * 7919 % 100, i % 97 * 0.5, printf('note %d', i) FROM n;"
    "INSERT INTO customer SELECT DISTINCT customer, 'name ' || customer FROM sale;"
    "CREATE INDEX by_customer ON sale(customer, price);"
    "SELECT name, sum(price), max(length(note)) FROM customer JOIN sale ON customer = customer.id"
    "  GROUP BY name ORDER BY 2 DESC;"
    "UPDATE sale SET price = price + 1, note = upper(note) WHERE note LIKE '%7%';"
    "DELETE FROM sale WHERE id % 3 = 0;"
    "SELECT count(*) FROM sale;";

static int keep_first_column(void *kept, int count, char **values, char **names)
{
    (void)count;
    (void)names;
    *(long *)kept = strtol(values[0], NULL, 10);
    return 0;
}

static bool do_job(void)
{
    sqlite3 *database = NULL;
    long sales = 0;
    bool has_run = sqlite3_open(":memory:", &database) == SQLITE_OK &&
                   sqlite3_exec(database, script, keep_first_column, &sales, NULL) == SQLITE_OK;
    return sqlite3_close(database) == SQLITE_OK && has_run && sales == 1000;
}
