# kubectl create secret generic ppdm-site --from-file=identity/
# kubectl create configmap ppdm-site --from-file=roster.toml --from-file=site.toml
# kubectl apply -f site.yaml     (after pointing `image` at your registry, and `data` at your data)
#
# In site.toml, set max_memory_mib below this pod's memory limit.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ppdm-site-accepts-nothing
spec:
  podSelector:
    matchLabels: {app: ppdm-site}
  policyTypes: [Ingress]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ppdm-site
spec:
  replicas: 1
  serviceName: ppdm-site
  selector:
    matchLabels: {app: ppdm-site}
  template:
    metadata:
      labels: {app: ppdm-site}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # A mounted secret is readable by its group, and ppdm refuses a key that is.
        - name: identity
          image: ppdm:0.1.0
          command: [install, -m, "600", /secret/key.pem, /secret/member.toml, /run/ppdm]
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secret, mountPath: /secret, readOnly: true}
            - {name: identity, mountPath: /run/ppdm}
      containers:
        - name: site
          image: ppdm:0.1.0
          command: [ppdm-site, serve]
          args:
            - --state=/var/lib/ppdm/state
            - --config=/etc/ppdm/site.toml
          env:
            - {name: PPDM_ROSTER, value: /etc/ppdm/roster.toml}
            - {name: PPDM_IDENTITY, value: /run/ppdm}
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 8Gi}
          securityContext: *confined
          volumeMounts:
            - {name: config, mountPath: /etc/ppdm, readOnly: true}
            - {name: identity, mountPath: /run/ppdm, readOnly: true}
            - {name: data, mountPath: /data, readOnly: true}
            - {name: state, mountPath: /var/lib/ppdm}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: ppdm-site}}
        - {name: secret, secret: {secretName: ppdm-site, defaultMode: 288}} # 0440
        - {name: identity, emptyDir: {medium: Memory}}
        - {name: data, persistentVolumeClaim: {claimName: ppdm-data, readOnly: true}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
