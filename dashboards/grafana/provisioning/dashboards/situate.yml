apiVersion: 1
providers:
  - name: situate
    folder: Situate
    type: file
    allowUiUpdates: false
    options:
      path: /var/lib/grafana/dashboards
