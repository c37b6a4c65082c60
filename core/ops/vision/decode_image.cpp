#include "core/ops/vision/decode_image.h"

#include "core/ops/rules.h"

namespace graphstep {

void DecodeImage::infer(Inference& facts) const {
    facts.setType(facts.output(), dtype, "pixels have this type");
    facts.setShape(facts.output(),
                   {facts.dataDependent("height", 1), facts.dataDependent("width", 1),
                    channels > 0 ? channels : facts.dataDependent("channels", 1)},
                   "the image's size depends on the file");
}

}  // namespace graphstep
