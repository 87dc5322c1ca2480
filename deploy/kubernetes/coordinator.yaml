# kubectl create secret generic ppdm-coordinator --from-file=identity/
# kubectl create configmap ppdm-coordinator --from-file=roster.toml
# kubectl apply -f coordinator.yaml     (after pointing `image` at your registry)
apiVersion: v1
kind: Service
metadata:
  name: ppdm-coordinator
spec:
  type: LoadBalancer # it must pass TCP through: members check the coordinator's own certificate
  selector: {app: ppdm-coordinator}
  ports:
    - {name: members, port: 7443, targetPort: members}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ppdm-coordinator
spec:
  replicas: 1
  serviceName: ppdm-coordinator
  selector:
    matchLabels: {app: ppdm-coordinator}
  template:
    metadata:
      labels: {app: ppdm-coordinator}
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
        - name: coordinator
          image: ppdm:0.1.0
          command: [ppdm-coordinator, serve]
          args:
            - --state=/var/lib/ppdm/state
            - --listen=0.0.0.0:7443
            - --health=0.0.0.0:7444
            - --metrics=0.0.0.0:9100
          env:
            - {name: PPDM_ROSTER, value: /etc/ppdm/roster.toml}
            - {name: PPDM_IDENTITY, value: /run/ppdm}
          ports:
            - {name: members, containerPort: 7443}
            - {name: metrics, containerPort: 9100}
          readinessProbe:
            grpc: {port: 7444}
            timeoutSeconds: 5
          livenessProbe:
            grpc: {port: 7444}
            initialDelaySeconds: 30
            timeoutSeconds: 10
            failureThreshold: 12
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext: *confined
          volumeMounts:
            - {name: config, mountPath: /etc/ppdm, readOnly: true}
            - {name: identity, mountPath: /run/ppdm, readOnly: true}
            - {name: state, mountPath: /var/lib/ppdm}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: ppdm-coordinator}}
        - {name: secret, secret: {secretName: ppdm-coordinator, defaultMode: 288}} # 0440
        - {name: identity, emptyDir: {medium: Memory}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
