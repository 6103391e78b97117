"""Queries for what a server holds. Each gives a column `name`; the others have the names that Salt returns."""

ROLES = """
    SELECT rolname AS name, rolsuper AS superuser, rolinherit AS "inherits privileges",
        rolcreaterole AS "can create roles", rolcreatedb AS "can create databases", rolcanlogin AS "can login",
        rolreplication AS replication, rolconnlimit AS connections, rolvaliduntil AS "expiry time",
        rolconfig AS "defaults variables",
        ARRAY(SELECT pg_get_userbyid(roleid) FROM pg_auth_members WHERE member = pg_roles.oid) AS groups,
        ARRAY(SELECT pg_get_userbyid(roleid) FROM pg_auth_members WHERE member = pg_roles.oid AND admin_option) AS admin
    FROM pg_roles"""
PASSWORDS = "SELECT rolname AS name, rolpassword AS password FROM pg_authid"
DATABASES = """
    SELECT datname AS name, pg_get_userbyid(datdba) AS "Owner", pg_encoding_to_char(encoding) AS "Encoding",
        datcollate AS "Collate", datctype AS "Ctype", datacl::text AS "Access privileges", spcname AS "Tablespace"
    FROM pg_database JOIN pg_tablespace ON pg_tablespace.oid = dattablespace"""
SCHEMAS = "SELECT nspname AS name, pg_get_userbyid(nspowner) AS owner, nspacl::text AS acl FROM pg_namespace"
EXTENSIONS = """
    SELECT extname AS name, extversion, nspname AS schema_name
    FROM pg_extension JOIN pg_namespace ON pg_namespace.oid = extnamespace"""
TABLESPACES = """
    SELECT spcname AS name, pg_get_userbyid(spcowner) AS "Owner", spcacl::text AS "ACL", spcoptions AS "Opts",
        pg_tablespace_location(oid) AS "Location"
    FROM pg_tablespace"""

_USERS_OWN = """
    nspname !~ '^pg_' AND nspname <> 'information_schema'
    AND NOT EXISTS (SELECT 1 FROM pg_depend WHERE objid = it.oid AND deptype IN ('e', 'a', 'i') AND refobjsubid {})"""
# What `ALTER name OWNER TO` applies to. A column's sequence follows its table, and an extension keeps its parts.
OWNED = f"""
    SELECT format('SCHEMA %I', nspname) AS name FROM pg_namespace it WHERE {_USERS_OWN.format("= 0")}
    UNION ALL SELECT format('TABLE %I.%I', nspname, relname) FROM pg_class it
        JOIN pg_namespace ON pg_namespace.oid = relnamespace
        WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND {_USERS_OWN.format("= 0 AND deptype = 'e'")}
    UNION ALL SELECT format('SEQUENCE %I.%I', nspname, relname) FROM pg_class it
        JOIN pg_namespace ON pg_namespace.oid = relnamespace WHERE relkind = 'S' AND {_USERS_OWN.format(">= 0")}
    UNION ALL SELECT format('ROUTINE %s', it.oid::regprocedure) FROM pg_proc it
        JOIN pg_namespace ON pg_namespace.oid = pronamespace WHERE {_USERS_OWN.format("= 0")}"""
