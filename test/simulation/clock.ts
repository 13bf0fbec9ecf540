const START = Date.UTC(2027, 0, 4, 9);
const realNow = Date.now;

/** One clock for this process and its database, which stands still until the simulation moves it. */
export async function stopTheClock(cleanup, owner) {
  let now = START;
  Date.now = () => now;
  cleanup.add(() => {
    Date.now = realNow;
  });

  await replaceNow(owner, `to_timestamp(${START / 1000}) AS at`, "at");

  return async function advance(ms) {
    now += ms;
    await owner.query("UPDATE clock SET at = $1", [new Date(now)]);
  };
}

/** Gives the database a table `clock` with this row. With the catalog last on the path, all its functions bind to the new now(). */
export async function replaceNow(owner, row, time) {
  const [{ name }] = await owner.query("SELECT current_database() AS name");
  await owner.query(`
    CREATE TABLE clock AS SELECT ${row};
    GRANT SELECT ON clock TO public;
    CREATE FUNCTION public.now() RETURNS timestamptz STABLE LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT ${time} FROM clock); END';
    ALTER DATABASE ${name} SET search_path = public, pg_catalog`);
}

/** This process's clock runs, and is this far ahead. */
export function setClockAhead(ms) {
  Date.now = () => realNow() + ms;
}
