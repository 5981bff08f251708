"""Events in from Apache Kafka, and decisions and rejects out."""
