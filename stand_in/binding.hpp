#pragma once

namespace stand_in {

// A call that the stand-in does not define would go to NVIDIA's own library, which crashes on our
// handles or blames the driver. So this binds each such import of every loaded library to a
// function that refuses it by name. Call it only while the loader's lock is held.
void bind_missing_calls();

}  // namespace stand_in
