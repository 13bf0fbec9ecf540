const START = Date.UTC(2027, 0, 4, 9);

/** One clock for this process and its database, which stands still until the simulation moves it. */
export async function stopTheClock(cleanup, owner) {
  const realNow = Date.now;
  let now = START;
  Date.now = () => now;
  cleanup.add(() => {
    Date.now = realNow;
  });

  // With the catalog last on the path, the schema and its functions bind to this now().
  const [{ name }] = await owner.query("SELECT current_database() AS name");
  await owner.query(`
    CREATE TABLE clock AS SELECT to_timestamp(${START / 1000}) AS at;
    GRANT SELECT ON clock TO public;
    CREATE FUNCTION public.now() RETURNS timestamptz STABLE LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT at FROM clock); END';
    ALTER DATABASE ${name} SET search_path = public, pg_catalog`);

  return async function advance(ms) {
    now += ms;
    await owner.query("UPDATE clock SET at = $1", [new Date(now)]);
  };
}
