export const sql = (capability, name) => `functions/${capability}/sql/${name}.sql`;
export const SCHEMA = "sql/migrations/002_payments.sql";
