#include <gmock/gmock.h>

#include <random>

#include "base/text.h"
#include "support/jobs.h"

namespace strata {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// The directives are all on line 2, and the commands start on line 3.
std::string sbatch(const std::string& options, const std::string& commands) {
  return "#!/bin/bash\n#SBATCH " + options + "\n" + commands + "\n";
}
std::string qsub(const std::string& options, const std::string& commands) {
  return "#!/bin/bash\n#PBS " + options + "\n" + commands + "\n";
}

const std::string kOneGpu = "--gpus=1 -c 8";
const std::string kFourGpus = "-N1 --gres=gpu:4 -n1 -c 32";
const std::string kTwoNodes = "-N2 --gres=gpu:4 --ntasks-per-node=1 -c 32";
const std::string kRelion = "-N1 -n17 -c4 --gres=gpu:v100:4";
const std::string kMps = "nvidia-cuda-mps-control -d\n";

struct Case {
  std::string script;
  std::string expected;
  std::string corrected = {};  // If the fix is certain.
};

const std::vector<Case> kMistakes = {
    {sbatch("--gpus=1 -t 5", "work\n#SBATCH --gpus=8"),
     "scheduler.script.directive-ignored warn 4:1"},
    {sbatch("-N1", "if a; then\n#SBATCH -t 5\nwork\nfi"),
     "scheduler.script.directive-ignored fail 4:1"},
    {sbatch("--mem=1G --mem-per-cpu=1G", "work"), "scheduler.script.directive-wrong fail 2:18"},
    {sbatch("-N1", "work --name \"a”"),
     "this \" is never closed, so only the directives were checked|scheduler.script.typography "
     "fail 3:15",
     sbatch("-N1", "work --name \"a\"")},
    {sbatch("-N1", "work \\ \n --a"), "scheduler.script.typography fail 3:6",
     sbatch("-N1", "work \\\n --a")},
    {sbatch("-n16 --gres=gpu:1", "srun work"), "scheduler.script.gpu-shared warn 3:1"},
    {sbatch("-n17 --gres=gpu:4", kMps + "srun relion_refine_mpi --gpu 0"),
     "ml.relion.gpu-list fail 4:30"},
    {sbatch("-N1 -n4 --gres=gpu:4", "export CUDA_VISIBLE_DEVICES=$SLURM_LOCALID\nsrun work"),
     "scheduler.script.visible-devices fail 3:8"},
    {sbatch(
         kTwoNodes,
         "srun torchrun --nnodes 2 --nproc_per_node 4 --node_rank $SLURM_PROCID --master_addr a b"),
     "ml.torchrun.counts fail 3:57"},
    {sbatch(kTwoNodes, "srun torchrun --nnodes 2 --nproc_per_node 4 a.py"),
     "ml.torchrun.counts fail 3:6"},
    {sbatch(kFourGpus, "OMP_NUM_THREADS=32 torchrun --nproc_per_node 4 a.py"),
     "scheduler.script.too-many-threads warn 3:1"},
    {qsub("-l select=2:system=big,place=scatter", "export OMP_NUM_THREADS=8\nmpiexec -n 8 a"),
     "scheduler.script.too-many-threads warn 3:8"},
    {sbatch("-c 8", "nvidia-smi || true\nwork"), "scheduler.script.gpu-not-requested warn 3:1"},
    {"#!/bin/bash\r\n#SBATCH -N1\r\nwork\r\n", "scheduler.script.not-a-script fail 1:12",
     sbatch("-N1", "work")},
    {"\xEF\xBB\xBF" + sbatch("-N1", "work"), "scheduler.script.not-a-script fail 1:1",
     sbatch("-N1", "work")},
    {"#SBATCH -N1\nwork\n", "scheduler.script.not-a-script fail 1:1", sbatch("-N1", "work")},
    {sbatch("-N1", "set -e\n#SBATCH --gpus=1 # one\nnvidia-smi"),
     "scheduler.script.directive-ignored fail 4:1",
     sbatch("-N1", "#SBATCH --gpus=1 # one\nset -e\nnvidia-smi")},
    {sbatch("-N1", "#SBACTH -t 5\nwork"), "scheduler.script.directive-ignored fail 3:1",
     sbatch("-N1", "#SBATCH -t 5\nwork")},
    {sbatch("-N1", "#sbatch -t 5\nwork"), "scheduler.script.directive-ignored fail 3:1",
     sbatch("-N1", "#SBATCH -t 5\nwork")},
    {sbatch("-N1", " #SBATCH -t 5\nwork"), "scheduler.script.directive-ignored fail 3:2",
     sbatch("-N1", "#SBATCH -t 5\nwork")},
    {qsub("-N a", "cd x\n#PBS -q gpu\nwork"), "scheduler.script.directive-ignored fail 4:1",
     qsub("-N a", "#PBS -q gpu\ncd x\nwork")},
    {sbatch("--gpus-per-nodes=1", "nvidia-smi"), "scheduler.script.directive-wrong fail 2:9",
     sbatch("--gpus-per-node=1", "nvidia-smi")},
    {sbatch("--nodes = 2", "work"), "scheduler.script.directive-wrong fail 2:16",
     sbatch("--nodes=2", "work")},
    {sbatch("--time=2h", "work"), "scheduler.script.directive-wrong fail 2:9"},
    {sbatch("--our-own-plugin=1", "work"), "scheduler.script.directive-wrong warn 2:9"},
    {sbatch("-o $HOME/log", "work"), "scheduler.script.directive-wrong warn 2:9"},
    {qsub("-l select=1:ngpu=1", "nvidia-smi"), "scheduler.script.directive-wrong fail 2:18",
     qsub("-l select=1:ngpus=1", "nvidia-smi")},
    {qsub("-l waltime=1:00:00", "work"), "scheduler.script.directive-wrong fail 2:9",
     qsub("-l walltime=1:00:00", "work")},
    {sbatch("-n3", "srun relion_refine_mpi —pool 10 –j 1"),
     "scheduler.script.typography fail 3:24|scheduler.script.typography fail 3:33",
     sbatch("-n3", "srun relion_refine_mpi --pool 10 --j 1")},
    {sbatch("–gres=gpu:1", "nvidia-smi"), "scheduler.script.typography fail 2:9",
     sbatch("--gres=gpu:1", "nvidia-smi")},
    {sbatch("-N1", "A='—pool 4'\nwork $A"), "scheduler.script.typography fail 3:4",
     sbatch("-N1", "A='--pool 4'\nwork $A")},
    {sbatch("-N1", "work --name “a b”"), "scheduler.script.typography fail 3:13",
     sbatch("-N1", "work --name \"a b\"")},
    {sbatch("-N1", "work\u00A0--a"), "scheduler.script.typography fail 3:5",
     sbatch("-N1", "work --a")},
    {sbatch("-N1", "tar –xzf a"), "scheduler.script.typography fail 3:5"},
    {sbatch("-p gpu", "apptainer exec --nv a.sif work"),
     "scheduler.script.gpu-not-requested fail 3:16"},
    {sbatch("-p gpu", "module load cuda/12\npython a.py"),
     "scheduler.script.gpu-not-requested warn 3:13"},
    {qsub("-l select=1:ncpus=8", "python a.py --device cuda"),
     "scheduler.script.gpu-not-requested fail 3:22"},
    {sbatch(kRelion, "srun relion_refine_mpi --j 4 --o a"),
     "scheduler.script.gpu-unused warn 2:22"},
    {sbatch(kOneGpu, "tar czf a.tgz data"), "scheduler.script.gpu-unused warn 2:9"},
    {sbatch("-n4 -c2", "export OMP_NUM_THREADS=8\nsrun work"),
     "scheduler.script.too-many-threads fail 3:8"},
    {sbatch("-n4 -c2", "OMP_NUM_THREADS=4 srun work"),
     "scheduler.script.too-many-threads warn 3:1"},
    {sbatch("-n1", "N=16\nmpirun -np $N work"), "scheduler.script.too-many-threads fail 4:12"},
    {qsub("-l select=1:ncpus=4:mpiprocs=4", "mpirun relion_refine_mpi --j 8"),
     "scheduler.script.too-many-threads fail 3:26"},
    {sbatch(kFourGpus, "export CUDA_VISIBLE_DEVICES=0\nwork"),
     "scheduler.script.visible-devices fail 3:8"},
    {sbatch(kOneGpu, "CUDA_VISIBLE_DEVICES=3 work"), "scheduler.script.visible-devices fail 3:1"},
    {sbatch(kFourGpus, "export CUDA_VISIBLE_DEVICES=0,1,2,3\nwork"),
     "scheduler.script.visible-devices warn 3:8", sbatch(kFourGpus, "work")},
    {sbatch("-N1 -n16 --gpus=1", "srun work"), "scheduler.script.gpu-shared warn 3:1"},
    {sbatch("-N1 -n8 --gpus=2", "srun lammps"), "scheduler.script.gpu-shared warn 3:1"},
    {sbatch("-N2 -n33 -c4 --gres=gpu:4", kMps + "srun work"),
     "scheduler.script.mps-first-node fail 3:1"},
    {sbatch(kOneGpu, "singularity exec $IMAGE python a.py"),
     "scheduler.script.container-without-gpu fail 3:13",
     sbatch(kOneGpu, "singularity exec --nv $IMAGE python a.py")},
    {sbatch("--gpus=mi250:1", "apptainer run a.sif"),
     "scheduler.script.container-without-gpu fail 3:11",
     sbatch("--gpus=mi250:1", "apptainer run --rocm a.sif")},
    {sbatch(kOneGpu, "docker run --rm a python a.py"),
     "scheduler.script.container-without-gpu fail 3:8"},
    {qsub("-l select=2:ncpus=4", "work"), "scheduler.script.chunks-may-share warn 2:9",
     qsub("-l select=2:ncpus=4", "#PBS -l place=scatter\nwork")},
    {sbatch(kTwoNodes, "srun torchrun --nnodes 4 --nproc_per_node 4 a.py"),
     "ml.torchrun.counts fail 3:24"},
    {sbatch(kTwoNodes, "torchrun --nnodes=2 --nproc_per_node=4 a.py"),
     "ml.torchrun.counts fail 3:1"},
    {sbatch(kFourGpus, "python -m torch.distributed.run --nproc-per-node=8 a.py"),
     "ml.torchrun.counts fail 3:50"},
    {sbatch(kFourGpus, "torchrun --nproc-per-node=2 a.py"), "ml.torchrun.counts warn 3:27"},
    {sbatch("-N2 --gres=gpu:4 --ntasks-per-node=4",
            "srun torchrun --nnodes=2 --nproc_per_node=4 a.py"),
     "ml.torchrun.counts fail 3:1"},
    {sbatch(kTwoNodes,
            "L=\"torchrun --nnodes $SLURM_NNODES --nproc_per_node 8 --node_rank \\$R\"\nsrun bash "
            "-c \"$L $ARGS\""),
     "ml.torchrun.counts fail 3:53"},
    {sbatch(kTwoNodes,
            "srun torchrun --nnodes=2 --nproc_per_node=4 --rdzv_endpoint=localhost:1 "
            "--rdzv_backend=c10d a.py"),
     "ml.torchrun.counts fail 3:61"},
    {sbatch("-n16", "mpirun -n 16 `which relion_refine_mpi` --split_random_halves"),
     "ml.relion.ranks fail 3:11"},
    {sbatch("-n1", "relion_refine_mpi --o a"), "ml.relion.ranks fail 3:1"},
    {sbatch("-n3", "srun relion_refine_mpi --grad"), "ml.relion.ranks fail 3:24"},
    {sbatch("-n3", "srun relion_refine --o a"), "ml.relion.ranks fail 3:6"},
    {sbatch(kRelion, kMps + "srun relion_refine_mpi --gpu 0"), "ml.relion.gpu-list fail 4:30"},
    {sbatch(kRelion, kMps + "srun relion_refine_mpi --gpu 1:2:3:4"),
     "ml.relion.gpu-list fail 4:30"},
    {sbatch(kRelion, kMps + "srun relion_refine_mpi --gpu \"0,1,2,3\""),
     "ml.relion.gpu-list warn 4:30"},
    {sbatch(kRelion, kMps + "srun relion_refine_mpi --gpu 0:0:1:2:3"),
     "ml.relion.gpu-list warn 4:30"},
    {sbatch(kTwoNodes, "export NCCL_IB_DISABLE=1\nsrun work"),
     "network.nccl.harmful-setting warn 3:8"},
    {sbatch(kTwoNodes, "NCCL_SOCKET_IFNAME=lo srun work"), "network.nccl.harmful-setting fail 3:1"},
};

// Each is near one of the mistakes above.
const std::vector<std::string> kSound = {
    sbatch(kTwoNodes,
           "srun bash -c 'torchrun --nnodes 2 --nproc_per_node 4 --node_rank $SLURM_PROCID "
           "--master_addr $H a'"),
    sbatch("-N1 -n4 --gres=gpu:4",
           "own() { CUDA_VISIBLE_DEVICES=$SLURM_LOCALID work; }\nexport -f own\nsrun bash -c own"),
    sbatch("-c 8", "torchrun --standalone --nproc_per_node=4 a.py --backend gloo"),
    sbatch("--part=gpu -J 'a b' --mem=0 --exclusive # why", "##SBATCH -N2\n# SBATCH -N2\nwork"),
    sbatch("-N1",
           "cat > next.sh <<EOF\n#SBATCH --gpus=1\nit's —pool\nEOF\n#SBATCH lines go above\nwork"),
    sbatch("-N1", "echo \"“a” — b\" —c # “d” —e\nwork --title 'x —y'"),
    sbatch(kRelion, kMps + "srun relion_refine_mpi --j 4 --gpu 0:1:2:3 --split_random_halves"),
    sbatch(kRelion, kMps + "srun relion_refine_mpi --gpu \"\" --j $SLURM_CPUS_PER_TASK"),
    sbatch(kRelion, "srun relion_refine_mpi $OPTIONS"),
    sbatch(kRelion,
           "source start-mps.sh\nsrun -n $((N + 1)) relion_refine_mpi --split_random_halves --gpu "
           "$LIST"),
    sbatch("-N2 -n32 --gres=gpu:4",
           "for h in $(scontrol show hostnames); do ssh $h nvidia-cuda-mps-control -d; done\nsrun "
           "work"),
    sbatch("-N1 -n16 --gres=mps:100", "srun work"),
    sbatch("-N1 -n16 --gpus=1", "srun prepare\nsrun -n1 work"),
    sbatch(kTwoNodes,
           "srun -l --cpu-bind none torchrun --nnodes $SLURM_NNODES --nproc_per_node gpu "
           "--rdzv_backend c10d --rdzv_endpoint $H:1 a.py"),
    sbatch(kTwoNodes,
           "N=4\nif [[ $A == b && -n $C ]]; then N=2; fi\nsrun torchrun --nnodes $N "
           "--nproc_per_node ${G:-8} a.py"),
    sbatch(kTwoNodes, "N=4\nchoose() { N=2; }\nN=4\nchoose\nsrun torchrun --nnodes $N $MORE a.py"),
    sbatch(kTwoNodes,
           "for h in $HOSTS; do srun -N1 -n1 -w $h torchrun --nnodes 2 --nproc_per_node 4 a.py & "
           "done; wait"),
    sbatch(kTwoNodes, "srun $SRUN_ARGS torchrun \"${ARGS[@]}\" a.py"),
    sbatch(kFourGpus,
           "export CUDA_VISIBLE_DEVICES=$CHOSEN NCCL_IB_DISABLE=1 NCCL_P2P_DISABLE=0\nwork"),
    sbatch(kOneGpu, "apptainer exec $FLAGS a.sif work"),
    sbatch(kOneGpu, "export APPTAINER_NV=1\napptainer exec a.sif work"),
    sbatch(kOneGpu,
           "apptainer pull a.sif docker://a\napptainer exec a.sif unpack\napptainer exec --nv "
           "a.sif work"),
    sbatch("-n4",
           "which nvidia-smi || echo 'no torchrun --nv'\ncase $1 in a|b) srun work;; *) exit 1;; "
           "esac"),
    sbatch("-n4 -c8",
           "export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}\nmpirun --mca a b -np $SLURM_NTASKS "
           "work"),
    sbatch("-N1 --exclusive", "OMP_NUM_THREADS=64 work"),
    sbatch("--nodes=XXXnodesXXX --gres=gpu:XXXgpusXXX", "srun XXXcommandXXX"),
    sbatch("-N1 --gpus=1", "#SBATCH hetjob\n#SBATCH -N4\nsrun a : b"),
    qsub("-l select=2:ncpus=8:mpiprocs=2:ngpus=2:model=a100 -l place=scatter:excl,filesystems=home "
         "-V",
         "mpiexec work"),
    qsub("-l nodes=2:ppn=4:gpus=4", "mpirun work"),
    "#!/usr/bin/env python3\n#SBATCH --gpus=1\nprint('it is', \"'\")\n",
};

TEST(LintScripts, FindsEachMistakeAtItsPlaceAndNoOther) {
  for (const Case& one : kMistakes)
    EXPECT_EQ(join(mistakes_in(one.script), "|"), one.expected) << one.script;
}

TEST(LintScripts, FixesWhatIsCertainAndNothingElse) {
  for (const Case& one : kMistakes)
    EXPECT_EQ(fixed("file", one.script, lint_options()).value(),
              one.corrected.empty() ? one.script : one.corrected)
        << one.script;
}

TEST(LintScripts, APlaceholderOfAnyKindIsUnknownInEveryPlace) {
  for (const std::string mark : {"XXXnXXX", "{{n}}", "{n}", "<n>", "@N@", "@@N@@"}) {
    for (const std::string& script :
         {sbatch("--time=" + mark, "work"), sbatch("-N1 " + mark, "work"), qsub(mark, "work"),
          sbatch("-N1 -c8 --gres=" + mark, "torchrun --nproc_per_node 4 a.py"),
          sbatch("-N1 -c8 --gres=gpu:" + mark, "torchrun --nproc_per_node 4 a.py")})
      EXPECT_EQ(join(mistakes_in(script), "|"), "") << script;
  }
  for (const std::string options : {"--time=${T}", "-N1 ${MORE}", "--mail-user=a b@example.org"})
    EXPECT_THAT(join(mistakes_in(sbatch(options, "work")), "|"),
                testing::HasSubstr("directive-wrong"));
}

TEST(LintScripts, LeavesSoundScriptsAndUnknownValuesAlone) {
  for (const std::string& script : kSound) EXPECT_THAT(mistakes_in(script), IsEmpty()) << script;
}

TEST(LintScripts, HoldsAScriptToTheNodesShape) {
  const LintOptions node{built_in_catalog(), std::nullopt, four_gpu_node()};
  EXPECT_THAT(mistakes_in(sbatch("-N1 --gpus-per-node=8", "work"), node),
              ElementsAre("scheduler.script.exceeds-node fail 2:13"));
  const auto relion = [](const char* threads) {
    return sbatch("-N1 -n17 --exclusive --gres=gpu:4",
                  kMps + "srun relion_refine_mpi --gpu 0:1:2:3 --j " + threads);
  };
  EXPECT_THAT(mistakes_in(relion("4"), node), IsEmpty());
  EXPECT_THAT(mistakes_in(relion("5"), node),
              ElementsAre("scheduler.script.too-many-threads fail 4:38"));
}

TEST(LintScripts, GivesNoVerdictOnCommandsThatItCannotRead) {
  const Report report =
      lint_report({lint("a.sh", sbatch("-N1", "work\necho \"open"), lint_options()).value()});
  EXPECT_EQ(report.verdict, Verdict::unknown);
  EXPECT_EQ(report.skipped.at(0).what, "a.sh:4");
}

TEST(LintScripts, StopsAtBombsOfNestingAndVariables) {
  std::string doubling = "A=aaaaaaaa\n";
  for (int i = 0; i < 80; ++i) doubling += "A=$A$A\n";
  EXPECT_THAT(mistakes_in(sbatch("-N1", doubling + "work $A")), IsEmpty());
  EXPECT_THAT(mistakes_in(sbatch("-N1", replace_all(std::string(5000, 'x'), "x", "$( "))),
              ElementsAre(testing::HasSubstr("nested past the limit")));
}

TEST(LintScripts, EndsOnAnyMixtureOfItsOwnCases) {
  std::mt19937 dice(4);
  for (int round = 0; round < 3000; ++round) {
    std::string script = kMistakes[dice() % kMistakes.size()].script;
    for (int cuts = 0; cuts < 3; ++cuts) {
      const std::string& other = kSound[dice() % kSound.size()];
      script.replace(12 + (dice() % (script.size() - 12)), dice() % 4,
                     other.substr(dice() % other.size(), 3 + (dice() % 20)));
    }
    if (const auto once = fixed("file", script, lint_options())) {
      EXPECT_EQ(fixed("file", *once, lint_options()).value(), *once) << script;
    }
  }
}

}  // namespace
}  // namespace strata
