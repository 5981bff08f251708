"""The domain: events, hypervectors, prototypes, the timeline, judging and explaining. No I/O."""
