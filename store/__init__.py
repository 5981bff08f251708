"""What is kept, in SQL: the ledger and its Merkle tree, incidents, decisions and the outbox."""
