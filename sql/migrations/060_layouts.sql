-- How an account's reports are read: a ReportLayout of functions/contract/layouts.ts. A file keeps the layout that its
-- account had when it arrived, so that all of its rows are read alike, however often the reading resumes.
ALTER TABLE psp_accounts ADD COLUMN layout jsonb;
ALTER TABLE settlement_files ADD COLUMN layout jsonb;

-- The one merchant that may report payments which it took through this account itself.
ALTER TABLE psp_accounts ADD COLUMN reporting_merchant text;
-- Only its merchant's word stands behind its reference, so nothing about it is ever sent to a PSP.
ALTER TABLE payments ADD COLUMN is_external boolean NOT NULL DEFAULT false;
