/* What the model's tensors mean. Written by edgesmith. */
#ifndef MODEL_LABELS_H
#define MODEL_LABELS_H

#define MODEL_LABEL_COUNT 10
#define MODEL_LABELS { \
    "174", "251", "652", "1272", "2803", "1462", "1988", "2035", "2277", "2412", \
}

#endif
