# For /etc/grafana/provisioning/datasources/. Grafana fills in $PROFDB_TOKEN from its environment;
# give it the read-only token. A server without tokens ignores it.
apiVersion: 1
datasources:
  - name: profdb
    uid: profdb
    type: grafana-pyroscope-datasource
    access: proxy
    url: http://127.0.0.1:4040
    basicAuth: true
    basicAuthUser: grafana
    secureJsonData:
      basicAuthPassword: $PROFDB_TOKEN
    jsonData:
      minStep: 15s
