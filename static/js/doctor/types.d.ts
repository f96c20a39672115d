interface Events {
  /** It is null while the doctor is silenced. */
  findings: Finding[] | null;
}
