#include "core/base/python_paths.h"

#include <string>

#include "core/base/text.h"

namespace tidemark {
namespace {

constexpr std::string_view kStandard =
    " _collections_abc.py _weakrefset.py abc.py argparse.py ast.py asyncio/ bdb.py bisect.py cProfile.py "
    "codecs.py collections/ concurrent/ contextlib.py contextvars.py copy.py copyreg.py ctypes/ "
    "dataclasses.py dis.py encodings/ enum.py fnmatch.py functools.py genericpath.py glob.py gzip.py "
    "heapq.py importlib/ inspect.py json/ linecache.py logging/ multiprocessing/ ntpath.py os.py pathlib.py "
    "pathlib/ pdb.py pickle.py posixpath.py queue.py random.py re.py re/ runpy.py selectors.py shutil.py "
    "signal.py socket.py socketserver.py subprocess.py tempfile.py threading.py timeit.py traceback.py "
    "types.py typing.py unittest/ warnings.py weakref.py zipfile.py zipfile/ ";

constexpr std::string_view kPackages =
    " IPython/ PIL/ _pytest/ absl/ accelerate/ apex/ bitsandbytes/ click/ deepspeed/ diffusers/ einops/ "
    "fairscale/ fire/ flash_attn/ functorch/ huggingface_hub/ hydra/ ipykernel/ ipykernel_launcher.py "
    "liger_kernel/ lightning/ lightning_fabric/ lightning_utilities/ numpy/ omegaconf/ pandas/ peft/ "
    "pluggy/ pytorch_lightning/ ray/ safetensors/ scipy/ sklearn/ sympy/ tensorboard/ timm/ tokenizers/ "
    "torch/ torch_geometric/ torch_npu/ torchao/ torchaudio/ torchdata/ torchmetrics/ torchvision/ "
    "tornado/ tqdm/ traitlets/ transformer_engine/ transformers/ triton/ trl/ typer/ "
    "typing_extensions.py wandb/ xformers/ ";

bool startsWithOneOf(std::string_view path, std::string_view names) {
  const std::size_t slash = path.find('/');
  const std::string_view first = slash == std::string_view::npos ? path : path.substr(0, slash + 1);
  return contains(names, std::string(" ").append(first).append(" "));
}

}  // namespace

bool startsWithStandardModule(std::string_view path) {
  return startsWithOneOf(path, kStandard);
}

bool startsWithCommonPackage(std::string_view path) {
  return startsWithOneOf(path, kPackages);
}

}  // namespace tidemark
