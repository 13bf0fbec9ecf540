// Written by `npm run generate`, from the database. SQL does not say which results can be null.

export interface SqlFunctions {
  activity_json: {
    takes: { unit: string; count: number };
    gives: unknown;
  };
  add_endpoint: {
    takes: { merchantId: string; url: string; most: number; types?: string[] | null; key?: string | null };
    gives: { outcome: EndpointAnswer; endpoint: unknown; version: number };
  };
  admit_statements: {
    takes: { fileId: string; format: string; statements: string };
    gives: unknown;
  };
  advance_break_action: {
    takes: { chunk: number; id?: string | null };
    gives: boolean;
  };
  advance_check: {
    takes: Record<string, never>;
    gives: boolean;
  };
  advance_load: {
    takes: { account: string; chunk: number; rules: string };
    gives: boolean;
  };
  advance_reconciliation: {
    takes: { chunk: number };
    gives: boolean;
  };
  answer_operation_key: {
    takes: { paymentId: string; key: string; kind: OperationKind; isAnswered: boolean };
    gives: { outcome: OperationAnswer; body: string };
  };
  answer_payment_key: {
    takes: { paymentId: string; key: string };
    gives: { outcome: PaymentAnswer; body: string };
  };
  apply_webhook_if_waiting: {
    takes: { account: string; eventId: string };
    gives: unknown;
  };
  approve_break_action: {
    takes: { id: string; operator: string };
    gives: ApprovalAnswer;
  };
  audit: {
    takes: { actor: string; action: string; evidence: string; breakId?: string | null; paymentId?: string | null };
    gives: unknown;
  };
  audit_withdrawn_record: {
    takes: { id: string; reason: string };
    gives: unknown;
  };
  begin_refund_attempt: {
    takes: { id: string; timeLeftMs: number };
    gives: unknown;
  };
  books_json: {
    takes: Record<string, never>;
    gives: unknown;
  };
  break_groups: {
    takes: { filter: string; limit: number };
    gives: unknown;
  };
  cancel_break_action: {
    takes: { id: string; operator: string; reason: string };
    gives: ApprovalAnswer;
  };
  change_books: {
    takes: { operator: string; timeZone?: string | null; thresholds?: string | null; codes?: string | null };
    gives: boolean;
  };
  checklist_of: {
    takes: { month: string };
    gives: unknown;
  };
  checkpoint_balances_if_final: {
    takes: Record<string, never>;
    gives: boolean;
  };
  claim_method: {
    takes: { id: string; merchantId: string; customerId: string; leaseMs: number; pspRequest: string; riskKeys?: (number | null)[] | null; told?: string | null; pspAccount?: string | null; pspCustomer?: string | null; key?: string | null; requestHash?: Uint8Array | null };
    gives: { outcome: MethodAnswer; method: unknown };
  };
  claim_operation: {
    takes: { paymentId: string; key: string; requestHash: Uint8Array; kind: OperationKind; amount?: number | null; leaseMs?: number | null };
    gives: { outcome: OperationAnswer; body: string; isReplay: boolean };
  };
  claim_payment: {
    takes: { id: string; merchantId: string; pspAccount: string; key: string; requestHash: Uint8Array; leaseMs: number; orderId: string; part: string; amount: number; currency: string; isHold: boolean; pspRequest: string; metadata: string; riskKeys?: (number | null)[] | null; told?: string | null; customerId?: string | null; methodId?: string | null; savesFor?: string | null; isOffSession?: boolean | null; mayBeCard?: boolean | null };
    gives: { outcome: PaymentAnswer; paymentId: string; body: string };
  };
  decide_break: {
    takes: { id: string; decision: Decision; operator: string; evidence: string; amounts?: string | null };
    gives: BreakAnswer;
  };
  decide_review: {
    takes: { operator: string; id: string; decision: string; reason: string };
    gives: boolean;
  };
  declare_not_moved: {
    takes: { id: string; operator: string; reason: string };
    gives: BreakAnswer;
  };
  erase_customer: {
    takes: { operator: string; reason: string; merchantId: string; person: string; keys?: (number | null)[] | null; orderIds?: string[] | null };
    gives: { outcome: ErasureAnswer; obstacle: string; erased: unknown };
  };
  expire_unsent_payments: {
    takes: { limit: number };
    gives: number;
  };
  finish_close: {
    takes: { id: string };
    gives: unknown;
  };
  finish_operation_request: {
    takes: { id: string; key: string; kind: OperationKind; outcome: string };
    gives: { outcome: OperationAnswer; body: string };
  };
  finish_payment_request: {
    takes: { id: string; key: string; outcome: string };
    gives: { outcome: PaymentAnswer; body: string };
  };
  finish_restore: {
    takes: { snapshot: string };
    gives: unknown;
  };
  health_json: {
    takes: { most: number };
    gives: unknown;
  };
  lock_queued_month: {
    takes: Record<string, never>;
    gives: unknown;
  };
  mark_sent_if_leased: {
    takes: { holder: string; sent: (number | null)[]; refused: (number | null)[] };
    gives: boolean;
  };
  match_by_hand: {
    takes: { operator: string; payoutId: string; entryId: string; reason: string };
    gives: MatchAnswer;
  };
  note_break: {
    takes: { id: string; operator: string; note: string };
    gives: BreakAnswer;
  };
  note_content: {
    takes: { fileId: string; sha256: string; uploadId?: string | null };
    gives: unknown;
  };
  note_failed_step: {
    takes: { account: string; failure: string; mostFailures: number };
    gives: unknown;
  };
  note_rows_if_next: {
    takes: { fileId: string; afterRow: number; lastRow: number; count: number; format: string; isEnd: boolean };
    gives: boolean;
  };
  open_journal_of_day: {
    takes: { closeId: string; day: string };
    gives: unknown;
  };
  payout_at_bank: {
    takes: { id: string };
    gives: unknown;
  };
  preview_rule: {
    takes: { merchantId: string; rule: string; ms: number; cursor?: string | null };
    gives: unknown;
  };
  purge_stored_answers: {
    takes: { limit: number };
    gives: number;
  };
  queue_report: {
    takes: { account: string; locator: string; fileName: string };
    gives: unknown;
  };
  record_attempts: {
    takes: { endpointId: string; attempts: string; longestWaitSeconds: number };
    gives: unknown;
  };
  record_charge_outcome: {
    takes: { id: string; outcome: string; statusWhenAsked?: string | null };
    gives: Effect;
  };
  record_fetch: {
    takes: { id: number; failure?: string | null };
    gives: unknown;
  };
  record_method_outcome: {
    takes: { id: string; outcome: string; isOnlyCall?: boolean | null };
    gives: unknown;
  };
  record_refund_outcome: {
    takes: { id: string; outcome: string };
    gives: Effect;
  };
  refund_break: {
    takes: { id: string; operator: string };
    gives: BreakAnswer;
  };
  reject_file: {
    takes: { fileId: string; reason: string };
    gives: unknown;
  };
  remove_method: {
    takes: { id: string; leaseMs: number };
    gives: unknown;
  };
  reopen_month: {
    takes: { month: string; operator: string; reason: string };
    gives: CloseAnswer;
  };
  replay_break: {
    takes: { id: string; operator: string };
    gives: BreakAnswer;
  };
  replay_payment: {
    takes: { operator: string; paymentId: string };
    gives: string[];
  };
  report_external_records: {
    takes: { merchantId: string; account: string; payments: string; refunds: string };
    gives: unknown;
  };
  report_orders: {
    takes: { merchantId: string; reports: string };
    gives: number;
  };
  request_break_action: {
    takes: { operator: string; request: string; most: number; key?: string | null };
    gives: { outcome: BulkAnswer; actionId: string; preview: unknown };
  };
  request_close: {
    takes: { month: string; operator: string; carryOver?: string | null };
    gives: CloseAnswer;
  };
  request_refund: {
    takes: { id: string; paymentId: string; key: string; requestHash: Uint8Array; canBeSent: boolean; amount?: number | null; reason?: string | null; operator?: string | null };
    gives: { outcome: RefundAnswer; body: string };
  };
  request_withdrawal: {
    takes: { fileId: string; operator: string; reason: string };
    gives: WithdrawalAnswer;
  };
  requeue_overdue_refunds: {
    takes: { limit: number; isQueueEmpty: boolean };
    gives: number;
  };
  resend_deliveries: {
    takes: { endpointId: string; most: number; eventId?: string | null; since?: Date | null };
    gives: number;
  };
  retry_payment_key: {
    takes: { merchantId: string; key: string; requestHash: Uint8Array; pspAccount?: string | null; leaseEnd?: Date | null };
    gives: { outcome: PaymentAnswer; paymentId: string; body: string };
  };
  roll_up_activity: {
    takes: { chunk: number };
    gives: boolean;
  };
  rule_set_json: {
    takes: { merchantId: string; version?: number | null };
    gives: unknown;
  };
  save_bank_account: {
    takes: { operator: string; name: string; settings: string };
    gives: BankAnswer;
  };
  save_rule_set: {
    takes: { operator: string; merchantId: string; set: string };
    gives: unknown;
  };
  store_webhook: {
    takes: { account: string; eventId: string; event: string };
    gives: boolean;
  };
  take_unwritten_pack: {
    takes: Record<string, never>;
    gives: unknown;
  };
  tally_rows: {
    takes: { fileId: string };
    gives: unknown;
  };
  unmatch_entry: {
    takes: { operator: string; payoutId: string; entryId: string; reason: string };
    gives: MatchAnswer;
  };
  violations_of: {
    takes: { place: number };
    gives: unknown;
  };
  withdraw_external_record: {
    takes: { merchantId: string; id: string; reason: string };
    gives: unknown;
  };
}

export interface SqlSetFunctions {
  add_merchant_key: {
    takes: { merchantId: string; keyHash: Uint8Array; endsIn: string; admin?: string | null; retireOthersSeconds?: number | null };
    gives: unknown;
  };
  count_hits: {
    takes: { merchantId: string; most: number };
    gives: unknown;
  };
  find_own_refund: {
    takes: { paymentId: string; operator: string; key: string };
    gives: unknown;
  };
  import_records: {
    takes: { merchantId: string; operator: string; records: string };
    gives: ImportAnswer;
  };
  invariants: {
    takes: Record<string, never>;
    gives: { place: number; invariant: string; viewName: string };
  };
  lease_due_deliveries: {
    takes: { leaseMs: number; mostInFlight: number; mostWhileFailing: number };
    gives: { endpointId: string; url: string; secretVersions: number[]; outboxId: number; number: number; eventId: string; body: string };
  };
  lease_due_report: {
    takes: { leaseMs: number };
    gives: { id: number; pspAccount: string; locator: string; fileName: string };
  };
  lease_overdue_methods: {
    takes: { limit: number; leaseMs: number };
    gives: unknown;
  };
  lease_overdue_payments: {
    takes: { limit: number; leaseMs: number };
    gives: unknown;
  };
  list_breaks: {
    takes: { filter: string; sort: string; limit: number; cursor?: string | null };
    gives: unknown;
  };
  list_payments: {
    takes: { limit: number; q?: string | null; status?: string | null; pspAccount?: string | null; merchantId?: string | null; from?: Date | null; to?: Date | null; cursor?: string | null };
    gives: unknown;
  };
  queue_run: {
    takes: { actor: string; asOf?: Date | null; dailyOn?: string | null };
    gives: unknown;
  };
  revoke_merchant_key: {
    takes: { admin: string; merchantId: string; keyId: string };
    gives: unknown;
  };
  take_for_archive: {
    takes: { most: number };
    gives: { name: string; lines: string };
  };
  take_unsent_if_leased: {
    takes: { holder: string; leaseMs: number; limit: number };
    gives: { id: number; streamId: string; destination: Channel; type: string; body: string };
  };
}

export type ApprovalAnswer = "done" | "not_waiting" | "own_request";
export type BankAnswer = "done" | "number_required" | "number_taken" | "has_statements" | "has_breaks";
export type BreakAnswer = "done" | "already_resolved" | "no_such_operator" | "nothing_to_replay" | "charge_is_wanted" | "disputed" | "nothing_to_refund" | "still_unknown" | "nothing_to_write_off" | "not_due" | "amounts_changed" | "not_decided" | "not_unresolved" | "may_still_move" | "already_assigned" | "awaits_approval" | "not_shown";
export type BulkAnswer = "previewed" | "accepted" | "replayed" | "key_reused" | "no_such_operator" | "too_many" | "changed";
export type Channel = "events" | "refunds";
export type CloseAnswer = "done" | "not_ended" | "out_of_order" | "skips_a_month" | "busy" | "not_closed";
export type Decision = "assign" | "resolve" | "write-off" | "reopen";
export type Effect = "captured" | "authorized" | "action_required" | "failed" | "cancelled" | "reversed" | "unexpected_charge" | "capture_refused" | "not_received" | "undecided" | "refunded" | "set_back" | "disputed" | "dispute_named" | "booking_undone" | "queued" | "described" | "flagged" | "not_ours" | "not_ours_so_far" | "unmatched" | "already_recorded" | "ignored";
export type EndpointAnswer = "created" | "replayed" | "key_reused" | "too_many";
export type ErasureAnswer = "erased" | "no_such_order" | "has_other_customer" | "is_shared" | "has_open_payment" | "is_on_list";
export type ImportAnswer = "imported" | "known" | "differs" | "order_in_doubt" | "payment_not_found" | "exceeds_charge";
export type MatchAnswer = "done" | "entry_not_found";
export type MethodAnswer = "claimed" | "replayed" | "blocked" | "crowded" | "key_reused" | "key_unused";
export type OperationAnswer = "claimed" | "done" | "pending" | "declined" | "wrong_state" | "above_hold" | "not_received" | "no_permit" | "in_progress" | "key_reused";
export type OperationKind = "CAPTURE" | "CANCEL" | "DETAILS";
export type PaymentAnswer = "claimed" | "accepted" | "declined" | "undecided" | "not_received" | "order_taken" | "in_progress" | "crowded" | "key_reused" | "key_unused";
export type RefundAnswer = "accepted" | "replayed" | "in_progress" | "key_reused" | "no_credentials" | "disputed" | "not_captured" | "exceeds_remaining";
export type WithdrawalAnswer = "requested" | "not_found" | "rejected" | "archived";
