# Written by `strata deploy kubernetes`.
<<if_own_namespace>>apiVersion: v1
<<if_own_namespace>>kind: Namespace
<<if_own_namespace>>metadata:
<<if_own_namespace>>  name: <<namespace>>
<<if_own_namespace>>  labels: {pod-security.kubernetes.io/enforce: privileged}
<<if_own_namespace>>---
# The node's agent reads files alone, and has no rights on the API server.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: strata-agent
  namespace: <<namespace>>
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: strata-agent
  namespace: <<namespace>>
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: strata, app.kubernetes.io/component: agent}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {app.kubernetes.io/name: strata, app.kubernetes.io/component: agent}
    spec:
      serviceAccountName: strata-agent
      # NVML and the cgroups name processes by the host's numbers.
      hostPID: true
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: kubernetes.io/os, operator: In, values: [linux]}
                  <<node_terms>>
      tolerations:
        - operator: Exists
      containers:
        - name: agent
          image: <<image>>
          imagePullPolicy: <<pull_policy>>
          command:
            - /bin/sh
            - -ec
            - |
              # NVML must be the host's, from GKE, NVIDIA's operator or a package, and none of the
              # libraries beside it may be. A link that leads nowhere yet works once the driver is in.
              arch=`uname -m` count=0
              for folder in home/kubernetes/bin/nvidia/lib64 \
                "run/nvidia/driver/usr/lib/$arch-linux-gnu" run/nvidia/driver/usr/lib64 \
                "usr/lib/$arch-linux-gnu/nvidia/current" "usr/lib/$arch-linux-gnu" usr/lib64; do
                count=`expr "$count" + 1`
                mkdir -p "/tmp/nvml/$count"
                ln -sf "/host/$folder/libnvidia-ml.so.1" "/tmp/nvml/$count/"
                export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}/tmp/nvml/$count"
              done
              exec "$@"
            - sh
          args:
            - <<binary>>
            - agent
            - --root=/host
            - --node-name=$(NODE_NAME)
            - --state-dir=/var/lib/strata
            - --listen=:19743
            <<access>>
            <<agent_options>>
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          ports:
            - {name: metrics, containerPort: 19743}
          readinessProbe:
            httpGet: {path: /healthz, port: metrics, scheme: <<scheme>>}
          resources:
            requests: {cpu: 20m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            # No lesser setting opens every GPU without taking one from the jobs.
            privileged: true
            runAsUser: 0
            readOnlyRootFilesystem: true
            seLinuxOptions: {type: <<selinux_type>>}
          volumeMounts:
            - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
            - {name: devices, mountPath: /dev}
            - {name: state, mountPath: /var/lib/strata}
            - {name: scratch, mountPath: /tmp}
<<if_token>>            - {name: token, mountPath: /etc/strata/token, readOnly: true}
<<if_tls>>            - {name: tls, mountPath: /etc/strata/tls, readOnly: true}
      volumes:
        - {name: host, hostPath: {path: /}}
        # A container's own /dev lacks the GPUs of a driver that is loaded after it starts.
        - {name: devices, hostPath: {path: /dev}}
        - {name: state, hostPath: {path: /var/lib/strata, type: DirectoryOrCreate}}
        - {name: scratch, emptyDir: {}}
        - {name: token, secret: {secretName: <<token_secret>>}}
        - {name: tls, secret: {secretName: <<tls_secret>>}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: strata-scheduler
  namespace: <<namespace>>
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: strata-scheduler
rules:
  - {apiGroups: [""], resources: [nodes, pods], verbs: [list]}
  - {apiGroups: [kueue.x-k8s.io], resources: [workloads], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: strata-scheduler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: strata-scheduler}
subjects:
  - {kind: ServiceAccount, name: strata-scheduler, namespace: <<namespace>>}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: strata-scheduler
  namespace: <<namespace>>
spec:
  replicas: 1
  # Two at once would count every job twice.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: strata, app.kubernetes.io/component: scheduler}
  template:
    metadata:
      labels: {app.kubernetes.io/name: strata, app.kubernetes.io/component: scheduler}
    spec:
      serviceAccountName: strata-scheduler
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: <<tolerations>>
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: agent
          image: <<image>>
          imagePullPolicy: <<pull_policy>>
          command: [<<binary>>]
          args:
            - agent
            - --scheduler=kubernetes
            - --listen=:19744
            <<access>>
            <<scheduler_options>>
          env:
            # For kubectl's cache.
            - {name: HOME, value: /tmp}
          ports:
            - {name: metrics, containerPort: 19744}
          readinessProbe:
            httpGet: {path: /healthz, port: metrics, scheme: <<scheme>>}
          resources:
            requests: {cpu: 50m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
<<if_token>>            - {name: token, mountPath: /etc/strata/token, readOnly: true}
<<if_tls>>            - {name: tls, mountPath: /etc/strata/tls, readOnly: true}
      volumes:
        - {name: scratch, emptyDir: {}}
        - {name: token, secret: {secretName: <<token_secret>>}}
        - {name: tls, secret: {secretName: <<tls_secret>>}}
