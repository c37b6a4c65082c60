#pragma once

#include "core/ops/operator.h"

// The layers around an object detector. A box is (left, top, right, bottom) or, if centered, (x, y, width, height).

namespace graphstep {

/// Boxes around each pixel of a channels-first image, in fractions of it: one for each size at the first ratio, and one
/// for each further ratio at the first size.
struct MultiBoxPrior {
    static constexpr std::string_view family = "MultiBoxPrior";
    static constexpr Category category = Category::Other;

    Reals sizes{1};
    Reals ratios{1};
    /// Vertical, then horizontal. A step that is not positive is one pixel.
    Reals steps{-1, -1};
    Reals offsets{0.5, 0.5};
    bool clips = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const MultiBoxPrior&) const = default;
};

/// Turns class probabilities (batch, classes, anchors), offsets and anchors into rows of class, score and box, best
/// first. Class 0 is the background. A row that is dropped has the class -1.
struct MultiBoxDetection {
    static constexpr std::string_view family = "MultiBoxDetection";
    static constexpr Category category = Category::Other;

    double scoreThreshold = 0.01;
    double iouThreshold = 0.5;
    /// Not positive means all.
    std::int64_t maxBoxes = -1;
    bool acrossClasses = false;
    bool clips = true;
    Reals variances{0.1, 0.1, 0.2, 0.2};

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const MultiBoxDetection&) const = default;
};

/// Each anchor's training targets (offsets, their mask and a class), from anchors, labels and class scores.
struct MultiBoxTarget {
    static constexpr std::string_view family = "MultiBoxTarget";
    static constexpr Category category = Category::Other;

    void infer(Inference& facts) const;
    bool operator==(const MultiBoxTarget&) const = default;
};

/// Sorts the rows of each matrix by falling score and drops those that overlap a better one. The rest is filled with
/// -1.
struct BoxNms {
    static constexpr std::string_view family = "BoxNms";
    static constexpr Category category = Category::Other;

    double iouThreshold = 0.5;
    double scoreThreshold = 0;
    /// Negative means all.
    std::int64_t maxBoxes = -1;
    /// Columns. A negative class column means that there is one class.
    std::int64_t boxColumn = 2;
    std::int64_t scoreColumn = 1;
    std::int64_t classColumn = -1;
    std::int64_t background = -1;
    bool acrossClasses = false;
    bool inputCentered = false;
    bool outputCentered = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const BoxNms&) const = default;
};

/// Intersection over union of every box in input 0 with every box in input 1.
struct BoxIou {
    static constexpr std::string_view family = "BoxIou";
    static constexpr Category category = Category::Other;

    bool centered = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const BoxIou&) const = default;
};

/// Moves and scales the anchors (1, boxes, 4) in input 1 by the offsets (batch, boxes, 4) in input 0.
struct BoxDecode {
    static constexpr std::string_view family = "BoxDecode";
    static constexpr Category category = Category::Other;

    Reals variances{1, 1, 1, 1};
    /// Limits the logarithm of a box's growth, if positive.
    double limit = -1;
    bool centeredAnchors = true;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const BoxDecode&) const = default;
};

/// A fixed number of regions for each image, as rows of image and box, and their scores.
struct RegionProposal {
    static constexpr std::string_view family = "RegionProposal";
    static constexpr Category category = Category::Other;

    std::int64_t count = 300;

    void infer(Inference& facts) const;
    bool operator==(const RegionProposal&) const = default;
};

}  // namespace graphstep
