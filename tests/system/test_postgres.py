from tests.support.settings import assert_refused, calls, install, stand_in


def test_postgres(project, host):
    host.sh(
        "mkdir -p /etc/postgresql-common; echo create_main_cluster = false > /etc/postgresql-common/createcluster.conf"
    )
    host.sh("ln -s /bin/true /usr/local/bin/ucf")  # which would replace that file
    install(host, "postgresql")
    assert project.apply("main: {postgres_cluster.present: [version: 15, port: 5432, encoding: UTF8]}").code == 0
    host.sh("""
        pg_ctlcluster 15 main start -o '-c fsync=off'; install -d -o postgres /srv/space; cd /
        su postgres -c 'createuser gone; createdb old; psql old -c "CREATE TABLE a (id serial); CREATE TABLE b ();
            CREATE SEQUENCE s; CREATE FUNCTION f(int) RETURNS int RETURN 1; CREATE EXTENSION moddatetime"'
    """)
    stand_in(host, {"psql": 'exec /usr/bin/psql "$@"'})
    ran = project.converge(r"""
        main: {postgres_cluster.present: [version: 15, port: 5432]}
        readers: postgres_group.present
        odd:
          postgres_user.present:
            - name: "o'd\"d; \\! :x"
            - password: "pä'ss\\wﬁrd"
            - groups: [readers]
            - createdb: true
            - valid_until: 2099-01-01
        app: {postgres_user.present: [password: other-secret, encrypted: md5]}
        gone: postgres_user.absent
        space: {postgres_tablespace.present: [directory: /srv/space, owner: app, options: {seq_page_cost: 1.5}]}
        shop: {postgres_database.present: [name: "host=x it's", owner: app, encoding: utf-8]}
        old: {postgres_database.present: [owner: app, owner_recurse: true]}
        sales: {postgres_schema.present: [dbname: "host=x it's", owner: app]}
        moddatetime: {postgres_extension.present: [maintenance_db: "host=x it's", schema: sales]}
        read:
          postgres_privileges.present:
            [name: readers, object_name: ALL, object_type: table, privileges: [SELECT], maintenance_db: old]
        all:
          postgres_privileges.present: [name: readers, object_name: old, object_type: database, privileges: [ALL]]
        closed:
          postgres_privileges.absent: [name: public, object_name: f, object_type: function, maintenance_db: old]
        member: {postgres_privileges.present: [name: app, object_name: readers, object_type: group]}
    """)
    assert [id_ for id_, word in ran.outcomes.items() if word == "ok"] == ["main"]
    login = ["host=127.0.0.1", "user=o'd\"d; \\! :x", "password=pä'ss\\wﬁrd", "maintenance_db=old"]
    query = "SELECT count(*), (SELECT string_agg(DISTINCT relowner::regrole::text, ',') FROM pg_class"
    query += " WHERE relname IN ('a', 'a_id_seq', 's')) AS owners, has_function_privilege('f(int)', 'EXECUTE') f FROM b"
    assert project.call("postgres.psql_query", query, *login) == [{"count": "0", "owners": "app", "f": "f"}]
    seen = ran.stdout + "\n".join(calls(host))
    assert not any(secret in seen for secret in ("other-secret", "'ss", "SCRAM-SHA-256$"))

    ran = project.apply("""
        encoding: {postgres_database.present: [name: old, encoding: LATIN1]}
        atomic: {postgres_user.present: [groups: [nothing]]}
        down: {postgres_user.present: [db_port: 1]}
        right: {postgres_privileges.present: [object_name: old, object_type: database, privileges: ['SELECT; --']]}
        write:
          module.run: [postgres.psql_query: [query: INSERT INTO a DEFAULT VALUES RETURNING id, maintenance_db: old]]
    """)
    causes = {"encoding": "cannot change", "atomic": '"nothing" does not exist', "down": "PGSQL.1", "right": "CONNECT"}
    assert_refused(ran, causes | {"write": "read-only"})
    assert "atomic" not in project.call("postgres.user_list")
    ran = project.apply("""
        app: {postgres_user.present: [password: other-secret, encrypted: scram-sha-256, login: true, superuser: true]}
        old: postgres_database.absent
        main: {postgres_cluster.absent: [version: 15]}
    """)
    assert set(ran.outcomes.values()) == {"changed"}
    assert ran.states["app"]["changes"] == {"app": {"password": True, "superuser": True}}
