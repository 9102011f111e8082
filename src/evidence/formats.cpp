#include "evidence/formats.h"

#include "layers/ml/formats/frameworks.h"
#include "layers/ml/formats/gpu_runtime.h"
#include "layers/ml/formats/launchers.h"
#include "layers/ml/formats/python_stacks.h"
#include "layers/ml/formats/traceback.h"
#include "layers/ml/formats/trainer_state.h"
#include "layers/ml/formats/training_csv.h"
#include "layers/ml/formats/training_log.h"
#include "layers/ml/formats/user_pattern.h"
#include "layers/network/formats/fabric_formats.h"
#include "layers/network/formats/ibstat.h"
#include "layers/network/formats/kernel.h"
#include "layers/network/formats/nccl_log.h"
#include "layers/network/formats/nccl_ras.h"
#include "layers/network/formats/nccl_tests.h"
#include "layers/network/formats/nccl_tests_json.h"
#include "layers/network/formats/perfquery.h"
#include "layers/node/formats/dcgm_exporter.h"
#include "layers/node/formats/fabric_manager.h"
#include "layers/node/formats/hwloc.h"
#include "layers/node/formats/kernel.h"
#include "layers/node/formats/nccl_topology.h"
#include "layers/node/formats/nvidia_smi_csv.h"
#include "layers/node/formats/nvidia_smi_list.h"
#include "layers/node/formats/nvidia_smi_query.h"
#include "layers/node/formats/nvidia_smi_table.h"
#include "layers/node/formats/nvidia_smi_topo.h"
#include "layers/node/formats/nvidia_smi_xml.h"
#include "layers/node/formats/rocm_smi.h"
#include "layers/scheduler/formats/listings.h"
#include "layers/scheduler/formats/pbs_log.h"
#include "layers/scheduler/formats/pod_status.h"
#include "layers/scheduler/formats/slurm_log.h"
#include "layers/storage/formats/io_errors.h"
#include "layers/storage/formats/kernel.h"
#include "layers/storage/formats/lustre.h"
#include "layers/storage/formats/mountstats.h"
#include "layers/storage/formats/storage_scale.h"

namespace strata {

// Where signatures of two formats match one line, the earlier wins: so the specific comes before
// the general, and Slurm before the programs whose lines its own are glued to.
std::vector<TextFormat> text_formats() {
  return {
      nvidia_smi_xml_format(),   nccl_tests_json_format(), trainer_state_format(),
      ibstat_format(),           rocm_smi_format(),        node_kernel_format(),
      network_kernel_format(),   storage_kernel_format(),  fabric_manager_format(),
      user_pattern_format(),     training_csv_format(),    nccl_tests_format(),
      training_log_format(),     slurm_log_format(),       pbs_log_format(),
      pod_status_format(),       nccl_log_format(),        gpu_runtime_format(),
      frameworks_format(),       io_errors_format(),       launchers_format(),
      traceback_format(),        perfquery_format(),       nvidia_smi_query_format(),
      nvidia_smi_table_format(), nvidia_smi_csv_format(),  nvidia_smi_list_format(),
      nvidia_smi_topo_format(),  dcgm_exporter_format(),   hwloc_format(),
      nccl_topology_format(),    lustre_format(),          storage_scale_format(),
      mountstats_format(),       nccl_ras_format(),        python_stacks_format(),
      slurm_table_format(),      scontrol_format(),        pbs_text_format(),
      listing_json_format(),     ibnetdiscover_format(),   iblinkinfo_format(),
      ibqueryerrors_format(),    sminfo_format(),          fabric_notes_format(),
  };
}

}  // namespace strata
