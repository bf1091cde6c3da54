# For /etc/grafana/provisioning/dashboards/. Put dashboard.json in the folder named below.
apiVersion: 1
providers:
  - name: profdb
    type: file
    options:
      path: /var/lib/grafana/dashboards/profdb
