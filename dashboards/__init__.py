"""Grafana dashboards, and configuration for Prometheus and Alertmanager."""
