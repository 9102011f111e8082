# The built-in profiles. docs/profiles.md explains the keys. Those of boards say nothing of the
# network, which each builder chooses.
version: 1
profiles:
  - name: hgx-a100
    description: An HGX or DGX board of eight A100
    gpu: A100 SXM4
    gpus: 8
    nvlinks: 12
    source: stas00/ml-engineering
  - name: hgx-h100
    description: An HGX or DGX board of eight H100
    gpu: H100 80GB HBM3
    gpus: 8
    nvlinks: 18
    source: stas00/ml-engineering
  - name: hgx-h200
    description: An HGX or DGX board of eight H200
    gpu: H200
    gpus: 8
    nvlinks: 18
    source: stas00/ml-engineering
  - name: hgx-b200
    description: An HGX or DGX board of eight B200
    gpu: B200
    gpus: 8
    nvlinks: 18
    source: stas00/ml-engineering
  - name: gb200-nvl72
    description: One compute tray of a GB200 NVL72 rack
    architecture: aarch64
    gpu: GB200
    gpus: 4
    nvlinks: 18
    nccl_tests:
      nvlink_nodes: 18
    source: stas00/ml-engineering
  - name: mi300x
    description: A board of eight AMD Instinct MI300X
    gpu: MI300X
    gpus: 8
    source: stas00/ml-engineering
  - name: gonka
    description: A host of the Gonka inference network, with both its nodes on one machine
    gonka: true
    source: gonka-ai/gonka-docs, docs/host
  - name: gke-a4x
    description: GKE a4x-highgpu-4g
    extends: gb200-nvl72
    rdma_ports: 4
    rdma_gigabits: 400
    layout: {sockets: 2, cores_per_socket: 70}
    kubernetes:
      credentials: gcloud container clusters get-credentials NAME --location=REGION
      node_selector: {cloud.google.com/gke-accelerator: nvidia-gb200}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
        - {key: kubernetes.io/arch, value: arm64, effect: NoSchedule}
      flex_start_queue: dws-local-queue
      queue: a4x
      annotations:
        kueue.x-k8s.io/podset-required-topology: cloud.google.com/gce-topology-subblock
      claims: {rdma: default-rdma}
      compute_domain: true
      volumes:
        - {name: driver, hostPath: {path: /home/kubernetes/bin/nvidia}}
        - {name: gib, hostPath: {path: /home/kubernetes/bin/gib}}
      container:
        env:
          - {name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}
          - {name: NCCL_NET, value: gIB}
        volumeMounts:
          - {name: driver, mountPath: /usr/local/nvidia}
          - {name: gib, mountPath: /usr/local/gib}
      setup: [source /usr/local/gib/scripts/set_nccl_env.sh]
    nccl_tests:
      image: us-docker.pkg.dev/gce-ai-infra/gpudirect-gib/nccl-plugin-gib-diagnostic-arm64:v1.0.6
      folder: /third_party/nccl-tests/build
      start_ssh: /scripts/container_entry.sh daemon &
      reference:
        collective: all_gather
        nodes: 2
        ranks: 8
        source: Google Cloud's guide to testing NCCL on A4X
        microseconds: {
          1K: 19.60, 2K: 19.63, 4K: 19.88, 8K: 20.31, 16K: 20.30, 32K: 20.70, 64K: 20.94,
          128K: 21.12, 256K: 21.24, 512K: 21.28, 1M: 21.95, 2M: 24.15, 4M: 31.50, 8M: 47.42,
          16M: 48.72, 32M: 75.08, 64M: 178.7, 128M: 211.1, 256M: 413.2, 512M: 820.1, 1G: 1566.5,
          2G: 3025.3, 4G: 5898.8, 8G: 11541}
    source: Google Cloud, "Networking and GPU machines"; GoogleCloudPlatform/cluster-toolkit
  - name: gke-a4
    description: GKE a4-highgpu-8g
    extends: hgx-b200
    rdma_ports: 8
    rdma_gigabits: 400
    layout: {sockets: 2, cores_per_socket: 56, threads_per_core: 2}
    kubernetes:
      credentials: gcloud container clusters get-credentials NAME --location=REGION
      node_selector: {cloud.google.com/gke-accelerator: nvidia-b200}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      flex_start_queue: dws-local-queue
      queue: a4
      annotations:
        kueue.x-k8s.io/podset-preferred-topology: kubernetes.io/hostname
      networks: {eth2: rdma-0, eth3: rdma-1, eth4: rdma-2, eth5: rdma-3,
                 eth6: rdma-4, eth7: rdma-5, eth8: rdma-6, eth9: rdma-7}
      volumes:
        - {name: driver, hostPath: {path: /home/kubernetes/bin/nvidia}}
        - {name: gib, hostPath: {path: /home/kubernetes/bin/gib}}
      container:
        env:
          - {name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}
          - {name: NCCL_NET, value: gIB}
        volumeMounts:
          - {name: driver, mountPath: /usr/local/nvidia}
          - {name: gib, mountPath: /usr/local/gib}
      setup: [source /usr/local/gib/scripts/set_nccl_env.sh]
    nccl_tests:
      image: us-docker.pkg.dev/gce-ai-infra/gpudirect-gib/nccl-plugin-gib-diagnostic:v1.1.0
      folder: /third_party/nccl-tests/build
      start_ssh: /scripts/container_entry.sh daemon &
      privileged: true
      node_pool: a4-highgpu-8g-a4-pool
      reference:
        collective: all_gather
        nodes: 2
        ranks: 16
        source: Google Cloud's guide to testing NCCL on A4
        microseconds: {
          1K: 54.07, 2K: 55.46, 4K: 55.59, 8K: 56.05, 16K: 57.08, 32K: 57.49, 64K: 59.20,
          128K: 59.58, 256K: 63.87, 512K: 64.83, 1M: 79.74, 2M: 78.41, 4M: 83.21, 8M: 94.35,
          16M: 122.9, 32M: 184.2, 64M: 294.7, 128M: 495.4, 256M: 877.5, 512M: 1589.8, 1G: 3105.7,
          2G: 6161.7, 4G: 12305, 8G: 24489}
    source: Google Cloud, "Networking and GPU machines"; GoogleCloudPlatform/cluster-toolkit
  - name: gke-a3-ultra
    description: GKE a3-ultragpu-8g
    extends: gke-a4
    gpu: H200
    kubernetes:
      node_selector: {cloud.google.com/gke-accelerator: nvidia-h200-141gb}
      queue: a3-ultra
    nccl_tests:
      node_pool: a3-ultragpu-8g-a3-ultragpu-pool
      # The table in Google's guide for this machine is a copy of A4's.
      borrowed_from: gke-a4
    source: Google Cloud, "Networking and GPU machines"; GoogleCloudPlatform/cluster-toolkit
  - name: gke-a3-mega
    description: GKE a3-megagpu-8g, with eight NICs for TCPXO and one for the host
    extends: hgx-h100
    ethernet_ports: 9
    layout: {sockets: 2, cores_per_socket: 52, threads_per_core: 2}
    kubernetes:
      credentials: gcloud container clusters get-credentials NAME --location=REGION
      node_selector: {cloud.google.com/gke-accelerator: nvidia-h100-mega-80gb}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      flex_start_queue: dws-local-queue
      networks: {eth1: vpc1, eth2: vpc2, eth3: vpc3, eth4: vpc4,
                 eth5: vpc5, eth6: vpc6, eth7: vpc7, eth8: vpc8}
      annotations:
        devices.gke.io/container.tcpxo-daemon: |
          - path: /dev/nvidia0
          - path: /dev/nvidia1
          - path: /dev/nvidia2
          - path: /dev/nvidia3
          - path: /dev/nvidia4
          - path: /dev/nvidia5
          - path: /dev/nvidia6
          - path: /dev/nvidia7
          - path: /dev/nvidiactl
          - path: /dev/nvidia-uvm
          - path: /dev/dmabuf_import_helper
      sidecar:
        name: tcpxo-daemon
        image: us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpxo/tcpgpudmarxd-dev:v1.0.21
        command: [bash, /fts/entrypoint_rxdm_container.sh, --num_hops=2, --num_nics=8, --uid=, --alsologtostderr]
        securityContext:
          capabilities: {add: [NET_ADMIN, NET_BIND_SERVICE]}
        env:
          - {name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}
        volumeMounts:
          - {name: driver, mountPath: /usr/local/nvidia/lib64}
          - {name: sys, mountPath: /hostsysfs}
          - {name: proc-sys, mountPath: /hostprocsysfs}
      volumes:
        - {name: driver, hostPath: {path: /home/kubernetes/bin/nvidia/lib64}}
        - {name: sys, hostPath: {path: /sys}}
        - {name: proc-sys, hostPath: {path: /proc/sys}}
        - {name: aperture, hostPath: {path: /dev/aperture_devices}}
      container:
        env:
          - {name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}
          - {name: NCCL_LIB_DIR, value: /usr/local/nvidia/lib64}
          - {name: NCCL_FASTRAK_LLCM_DEVICE_DIRECTORY, value: /dev/aperture_devices}
        volumeMounts:
          - {name: driver, mountPath: /usr/local/nvidia/lib64}
          - {name: aperture, mountPath: /dev/aperture_devices}
      setup: [source /usr/local/nvidia/lib64/nccl-env-profile.sh]
    nccl_tests:
      image: us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpxo/nccl-plugin-gpudirecttcpx-dev:v1.0.15
      folder: /third_party/nccl-tests-mpi/build
      exec: true
      nics: 8
      nic_gigabits: 200
      reference:
        collective: all_gather
        nodes: 2
        ranks: 16
        source: Google Cloud's guide to testing NCCL on A3 Mega
        microseconds: {
          256: 235.2, 512: 241.0, 1K: 236.3, 2K: 234.1, 4K: 237.1, 8K: 236.2, 16K: 236.6,
          32K: 237.9, 64K: 242.3, 128K: 263.0, 256K: 279.2, 512K: 273.5, 1M: 315.1, 2M: 319.2,
          4M: 331.8, 8M: 356.3, 16M: 409.1, 32M: 451.4, 64M: 713.4, 128M: 1122.1, 256M: 1785.8,
          512M: 2859.7, 1G: 5494.1, 2G: 10841, 4G: 21453, 8G: 42603}
    source: Google Cloud, "Networking and GPU machines"; GoogleCloudPlatform/container-engine-accelerators
  - name: gke-a3-high
    description: GKE a3-highgpu-8g, with four NICs for TCPX and one for the host
    extends: hgx-h100
    ethernet_ports: 5
    layout: {sockets: 2, cores_per_socket: 52, threads_per_core: 2}
    kubernetes:
      credentials: gcloud container clusters get-credentials NAME --location=REGION
      node_selector: {cloud.google.com/gke-accelerator: nvidia-h100-80gb}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      flex_start_queue: dws-local-queue
      networks: {eth1: vpc1, eth2: vpc2, eth3: vpc3, eth4: vpc4}
      annotations:
        devices.gke.io/container.tcpx-daemon: |
          - path: /dev/nvidia0
          - path: /dev/nvidia1
          - path: /dev/nvidia2
          - path: /dev/nvidia3
          - path: /dev/nvidia4
          - path: /dev/nvidia5
          - path: /dev/nvidia6
          - path: /dev/nvidia7
          - path: /dev/nvidiactl
          - path: /dev/nvidia-uvm
      sidecar:
        name: tcpx-daemon
        image: us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpx/tcpgpudmarxd-dev:v2.0.12
        command: [/tcpgpudmarxd/build/app/tcpgpudmarxd, --gpu_nic_preset, a3vm, --gpu_shmem_type, fd,
                  --uds_path, /run/tcpx, --setup_param, '\"--verbose 128 2 0 \"']
        securityContext:
          capabilities: {add: [NET_ADMIN]}
        env:
          - {name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}
        volumeMounts:
          - {name: driver, mountPath: /usr/local/nvidia/lib64}
          - {name: sys, mountPath: /hostsysfs}
          - {name: proc-sys, mountPath: /hostprocsysfs}
          - {name: tcpx-socket, mountPath: /run/tcpx}
      volumes:
        - {name: driver, hostPath: {path: /home/kubernetes/bin/nvidia/lib64}}
        - {name: sys, hostPath: {path: /sys}}
        - {name: proc-sys, hostPath: {path: /proc/sys}}
        - {name: tcpx-socket, emptyDir: {}}
      container:
        securityContext:
          capabilities: {add: [IPC_LOCK]}
        env:
          - {name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}
          - {name: NCCL_SOCKET_IFNAME, value: eth0}
          - {name: NCCL_PROTO, value: Simple}
          - {name: NCCL_CROSS_NIC, value: "0"}
          - {name: NCCL_NET_GDR_LEVEL, value: PIX}
          - {name: NCCL_P2P_PXN_LEVEL, value: "0"}
          - {name: NCCL_DYNAMIC_CHUNK_SIZE, value: "524288"}
          - {name: NCCL_P2P_NET_CHUNKSIZE, value: "524288"}
          - {name: NCCL_P2P_PCI_CHUNKSIZE, value: "524288"}
          - {name: NCCL_P2P_NVL_CHUNKSIZE, value: "1048576"}
          - {name: NCCL_BUFFSIZE, value: "4194304"}
          - {name: NCCL_NSOCKS_PERTHREAD, value: "4"}
          - {name: NCCL_SOCKET_NTHREADS, value: "1"}
          - {name: NCCL_GPUDIRECTTCPX_CTRL_DEV, value: eth0}
          - {name: NCCL_GPUDIRECTTCPX_SOCKET_IFNAME, value: "eth1,eth2,eth3,eth4"}
          - {name: NCCL_GPUDIRECTTCPX_PROGRAM_FLOW_STEERING_WAIT_MICROS, value: "500000"}
          - name: NCCL_GPUDIRECTTCPX_TX_BINDINGS
            value: "eth1:8-21,112-125;eth2:8-21,112-125;eth3:60-73,164-177;eth4:60-73,164-177"
          - name: NCCL_GPUDIRECTTCPX_RX_BINDINGS
            value: "eth1:22-35,126-139;eth2:22-35,126-139;eth3:74-87,178-191;eth4:74-87,178-191"
        volumeMounts:
          - {name: driver, mountPath: /usr/local/nvidia/lib64}
          - {name: tcpx-socket, mountPath: /tmp}
    nccl_tests:
      image: us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpx/nccl-plugin-gpudirecttcpx-dev:v3.1.9
      folder: /third_party/nccl-tests-mpi/build
      exec: true
      cpus: 0-7,52-59,104-111,156-163
      min_bytes: 1M
      max_bytes: 512M
      nics: 4
      nic_gigabits: 200
      reference:
        collective: all_gather
        nodes: 2
        ranks: 16
        source: Google Cloud's guide to testing NCCL on A3 High
        microseconds: {
          1M: 696.8, 2M: 776.4, 4M: 774.3, 8M: 812.1, 16M: 1035.2, 32M: 1183.3, 64M: 1593.4,
          128M: 2127.8, 256M: 3603.0, 512M: 7101.7}
    source: Google Cloud, "Networking and GPU machines"; GoogleCloudPlatform/container-engine-accelerators
  - name: gdc-sandbox
    description: A Google Distributed Cloud Sandbox node or pod, with any number of H100
    gpu: H100 80GB HBM3
    kubernetes:
      credentials: |
        gdcloud auth login
        export KUBECONFIG=$HOME/org-1-infra-kubeconfig
        gdcloud clusters get-credentials org-1-infra
      namespace: sandbox-gpu-project
      gpu_resource: nvidia.com/gpu-pod-NVIDIA_H100_80GB_HBM3
      gpu_quota: 4
      selinux_type: unconfined_t
      role: sandbox-gpu-admin
      granted_by: platform-admin
    source: Google Distributed Cloud Sandbox, "Deploy GPU container workloads"
  - name: gdc-sandbox-a100
    description: The same with A100
    extends: gdc-sandbox
    gpu: A100 SXM4 80GB
    kubernetes:
      gpu_resource: nvidia.com/gpu-pod-NVIDIA_A100_SXM4_80GB
    source: Google Distributed Cloud Sandbox, "Deploy GPU container workloads"
