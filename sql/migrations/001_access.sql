-- Roles belong to the cluster, where another database may have made this one, even at this moment.
DO $$
BEGIN
  CREATE ROLE cuadre_app NOLOGIN;
EXCEPTION WHEN duplicate_object OR unique_violation THEN
  NULL;
END $$;

CREATE TABLE psp_accounts (
  name              text PRIMARY KEY,
  time_zone         text NOT NULL DEFAULT 'UTC',
  lag_business_days int  NOT NULL DEFAULT 2 CONSTRAINT lag_is_not_negative CHECK (lag_business_days >= 0),
  starts_on         date,  -- What lies before it belongs to an older system.
  is_shared         boolean NOT NULL DEFAULT false  -- An older system still uses the account.
);

CREATE TABLE merchants (
  id                  text PRIMARY KEY,
  psp_account         text NOT NULL REFERENCES psp_accounts,
  requests_per_second int  NOT NULL DEFAULT 10000 CONSTRAINT rate_is_positive CHECK (requests_per_second > 0),
  created_at          timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE api_keys (
  key_hash    bytea PRIMARY KEY,
  id          uuid NOT NULL UNIQUE DEFAULT gen_random_uuid(),
  ends_in     text,  -- Enough to tell which key a merchant holds.
  expires_at  timestamptz,
  merchant_id text REFERENCES merchants,
  operator    text UNIQUE,
  role        text CONSTRAINT role_is_known CHECK (role IN ('viewer', 'support', 'finance', 'admin')),
  created_at  timestamptz NOT NULL DEFAULT now(),
  CONSTRAINT key_has_one_owner CHECK (num_nonnulls(merchant_id, operator) = 1),
  CONSTRAINT operator_has_a_role CHECK ((operator IS NULL) = (role IS NULL))
);

-- Each first admin's key that a deployment has installed.
CREATE TABLE deployed_keys (key_hash bytea PRIMARY KEY);

GRANT SELECT, INSERT, UPDATE ON psp_accounts TO cuadre_app;
GRANT SELECT, INSERT ON merchants, api_keys TO cuadre_app;
GRANT DELETE, UPDATE (expires_at) ON api_keys TO cuadre_app;
GRANT UPDATE (requests_per_second, psp_account) ON merchants TO cuadre_app;
